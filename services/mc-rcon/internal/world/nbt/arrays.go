package nbt

import "encoding/binary"

// Short makes a short, from the low 16 bits of n.
func Short(n int) Value { return Value{KindShort, binary.BigEndian.AppendUint16(nil, uint16(n))} }

// ByteArray makes an array of bytes.
func ByteArray(data []byte) Value {
	return Value{KindByteArray, append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)}
}

// IntArray makes an array of ints, from the low 32 bits of each number.
func IntArray(numbers ...int) Value {
	payload := binary.BigEndian.AppendUint32(nil, uint32(len(numbers)))
	for _, n := range numbers {
		payload = binary.BigEndian.AppendUint32(payload, uint32(n))
	}
	return Value{KindIntArray, payload}
}

// Bytes returns an array of bytes, which shares memory with the value.
func (v Value) Bytes() []byte {
	if v.kind != KindByteArray {
		return nil
	}
	return v.payload[4:]
}
