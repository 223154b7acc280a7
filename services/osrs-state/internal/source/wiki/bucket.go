package wiki

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

const (
	pageRows = 1000
	// maxPages caps the requests for one table. The largest real answer, the drops of coins, needs two.
	maxPages = 5
)

// Rows is the answer to a query of one of the wiki's tables.
type Rows[T any] struct {
	List      []T
	Freshness fetch.Freshness
	// Incomplete is set if the table has more rows than Waygate asks for.
	Incomplete bool
}

// A table is one of the wiki's Bucket tables, and the fields that are read from it.
type table[Row any, T any] struct {
	name, fields string
	convert      func(Row) (T, bool) // It returns false for a row that makes no sense.
}

var luaEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// where returns the rows in which a field has a value. The wiki runs the query as Lua, so the value is the only part
// that may come from a caller, and it is always one quoted string.
func (t table[Row, T]) where(ctx context.Context, c *Client, field, value string) (Rows[T], error) {
	var rows Rows[T]
	for page := range maxPages {
		query := fmt.Sprintf("bucket('%s').select(%s).where('%s','%s').limit(%d).offset(%d).run()",
			t.name, t.fields, field, luaEscapes.Replace(value), pageRows, page*pageRows)
		list, freshness, err := ask(ctx, c, value, url.Values{"action": {"bucket"}, "query": {query}}, t.decode)
		if err != nil {
			return Rows[T]{}, err
		}
		rows.List, rows.Freshness = append(rows.List, list...), fetch.Oldest(rows.Freshness, freshness)
		if len(list)+freshness.SkippedEntries < pageRows {
			return rows, nil
		}
	}
	rows.Incomplete = true
	return rows, nil
}

// decode reads one page of rows. A failure comes with status 200 too, and must not be taken for an empty table.
func (t table[Row, T]) decode(body []byte) (list []T, skipped int, _ error) {
	var reply struct {
		Bucket []json.RawMessage
		Error  json.RawMessage
	}
	switch err := json.Unmarshal(body, &reply); {
	case err != nil:
		return nil, 0, err
	case reply.Error != nil:
		return nil, 0, fmt.Errorf("it reports %.200s", reply.Error)
	case reply.Bucket == nil:
		return nil, 0, errors.New("it has no rows and no error, which is how the wiki limits the rate of queries")
	}
	for _, raw := range reply.Bucket {
		var row Row
		if json.Unmarshal(raw, &row) != nil {
			continue
		}
		if value, ok := t.convert(row); ok {
			list = append(list, value)
		}
	}
	return list, len(reply.Bucket) - len(list), nil
}
