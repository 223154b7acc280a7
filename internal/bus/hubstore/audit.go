package hubstore

import (
	"context"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/wire"
)

// A message of the audit stream may hold several records. The functions here return each record as a Stored
// of its own. Its Sequence is the message's sequence times recordsPerMessage, plus the record's index,
// which keeps the records in order.
const recordsPerMessage = wire.MaxAuditBatchRecords

// TailAudit is Tail for the records of the audit stream. It may return fewer than
// query.Limit, with more set, once it has read a megabyte.
func TailAudit(ctx context.Context, js jetstream.JetStream, query TailQuery) (records []Stored, more bool, err error) {
	const messagesAtOnce, enoughBytes = 160, 1 << 20
	messages := TailQuery{
		Stream: AuditStream, Filter: query.Filter, Limit: min(query.Limit, messagesAtOnce),
		Before: (query.Before + recordsPerMessage - 1) / recordsPerMessage,
	}
	for size := 0; ; {
		page, more, err := Tail(ctx, js, messages)
		if err != nil {
			return nil, false, err
		}
		for i, msg := range slices.Backward(page) {
			for _, record := range slices.Backward(splitAudits(msg)) {
				if query.Before == 0 || record.Sequence < query.Before {
					records, size = append(records, record), size+len(record.Data)
				}
			}
			if len(records) >= query.Limit || size >= enoughBytes {
				more = more || i > 0 || len(records) > query.Limit
				records = records[:min(len(records), query.Limit)]
				slices.Reverse(records)
				return records, more, nil
			}
		}
		if !more {
			slices.Reverse(records)
			return records, false, nil
		}
		messages.Before = page[0].Sequence
	}
}

// ScanAudit is Scan for the records of the audit stream, from a position on.
func ScanAudit(ctx context.Context, js jetstream.JetStream, filter string, start uint64, visit func(Stored) bool) error {
	return Scan(ctx, js, AuditStream, filter, max(start/recordsPerMessage, 1), func(msg Stored) bool {
		return !slices.ContainsFunc(splitAudits(msg), func(record Stored) bool { return record.Sequence >= start && !visit(record) })
	})
}

func splitAudits(msg Stored) (records []Stored) {
	for i, data := range wire.SplitAudits(msg.Data) {
		records = append(records, Stored{msg.Route, msg.Sequence*recordsPerMessage + uint64(i), msg.At, data})
	}
	return records
}
