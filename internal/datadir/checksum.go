package datadir

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
)

// ChecksumField is the field that AddChecksum adds.
const ChecksumField = "checksum"

// ErrChecksum is the error of a JSON file whose content has changed since AddChecksum.
var ErrChecksum = errors.New("its content does not match its checksum")

// AddChecksum adds the field "checksum" to a JSON object that has other fields.
// A flipped bit often leaves valid JSON with another meaning, which nothing else would show.
func AddChecksum(object []byte) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil || len(fields) == 0 {
		panic("datadir: only a JSON object with fields can have a checksum")
	}
	unclosed := bytes.TrimRight(object[:bytes.LastIndexByte(object, '}')], " \n")
	return fmt.Appendf(bytes.Clone(unclosed), ",%q:%s}", ChecksumField, checksumOf(fields))
}

// VerifyChecksum returns an error unless data is a JSON object that matches its
// checksum. One without a checksum passes, since earlier releases wrote none.
func VerifyChecksum(data []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return fmt.Errorf("it is not a JSON object: %w", err)
	}
	stored, ok := fields[ChecksumField]
	delete(fields, ChecksumField)
	if ok && string(stored) != checksumOf(fields) {
		return ErrChecksum
	}
	return nil
}

// checksumOf returns the SHA-256 of the fields, as a JSON string. It does not depend on white space, or on
// their order.
func checksumOf(fields map[string]json.RawMessage) string {
	canonical, _ := json.Marshal(fields) // The fields were decoded from valid JSON.
	return fmt.Sprintf(`"%x"`, sha256.Sum256(canonical))
}
