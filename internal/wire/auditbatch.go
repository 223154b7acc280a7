package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// auditBatchVersion is the format of a message that holds several audit records.
const auditBatchVersion = 2

// These limit the records in one message. The audit stream takes messages of up to 32 KiB.
const (
	MaxAuditBatchRecords = 100
	MaxAuditBatchBytes   = 31 << 10
)

// JoinAudits returns one message that holds several encoded audit records. The hub syncs its disk once for
// each message, so a batch needs only one sync. A single record is returned as it is.
func JoinAudits(records [][]byte) []byte {
	if len(records) == 1 {
		return records[0]
	}
	return slices.Concat(fmt.Appendf(nil, `{"v":%d,"records":[`, auditBatchVersion), bytes.Join(records, []byte(",")), []byte("]}"))
}

// SplitAudits undoes JoinAudits. A message that is not a batch is returned as the
// only record, so that decoding it reports any damage or a newer format.
func SplitAudits(message []byte) []json.RawMessage {
	var batch struct {
		V       int               `json:"v"`
		Records []json.RawMessage `json:"records"`
	}
	if json.Unmarshal(message, &batch) != nil || batch.V != auditBatchVersion || len(batch.Records) == 0 || len(batch.Records) > MaxAuditBatchRecords {
		return []json.RawMessage{message}
	}
	return batch.Records
}
