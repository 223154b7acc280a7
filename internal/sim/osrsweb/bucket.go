package osrsweb

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// A Row is a row of one of the wiki's Bucket tables. A value is text, or a list of text.
type Row = map[string]any

// bucketFields lists the fields of each table, beside page_name and page_name_sub.
var bucketFields = map[string][]string{
	"dropsline": {"item_name", "rare_drop_table", "drop_json"},
	"storeline": {"sold_by", "sold_item", "store_sell_price", "store_buy_price", "store_currency", "store_stock", "store_delta", "restock_time"},
	"recipe":    {"uses_material", "uses_skill", "uses_tool", "uses_facility", "production_json"},
}

// SetBucket replaces the rows of a table, such as "dropsline".
func (s *Server) SetBucket(table string, rows []Row) { s.change(func() { s.buckets[table] = rows }) }

// UseRealBuckets replaces the made-up drops, shops and recipes with the recordings in dir, the osrs folder of the real
// game data. Of the drop tables, only Zulrah's is whole.
func (s *Server) UseRealBuckets(dir string) error {
	tables := map[string][]Row{}
	for _, name := range []string{"dropsline", "dropsline-zulrah", "storeline", "recipe"} {
		var file struct{ Bucket []Row }
		if err := readJSON(filepath.Join(dir, "bucket", name+".json"), &file); err != nil {
			return err
		}
		if name == "dropsline" {
			file.Bucket = slices.DeleteFunc(file.Bucket, func(row Row) bool { return row["page_name"] == "Zulrah" })
		}
		table, _, _ := strings.Cut(name, "-")
		tables[table] = append(tables[table], file.Bucket...)
	}
	s.change(func() { s.buckets = tables })
	return nil
}

// serveBucket runs a query as Lua, as the wiki does, so that a badly quoted name is run as code
// here too.
func (s *Server) serveBucket(w http.ResponseWriter, r *http.Request) {
	text := r.URL.Query().Get("query")
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	state.SetContext(ctx)

	var result []Row
	state.SetGlobal("bucket", state.NewFunction(func(state *lua.LState) int {
		name := state.CheckString(1)
		if bucketFields[name] == nil {
			state.RaiseError("Bucket %s does not exist.", name)
		}
		query := &bucketQuery{table: name, rows: slices.Clone(s.buckets[name]), limit: 500}
		state.Push(query.builder(state, &result))
		return 1
	}))
	switch err := state.DoString("return " + text); {
	case err != nil:
		reply(w, http.StatusOK, object{"bucketQuery": text, "error": err.Error()})
	case result == nil:
		reply(w, http.StatusOK, object{"bucketQuery": text, "error": "The query was not run."})
	default:
		reply(w, http.StatusOK, object{"bucketQuery": text, "bucket": result})
	}
}

type bucketQuery struct {
	table         string
	rows          []Row
	selected      []string
	limit, offset int
}

// builder returns the Lua table whose functions narrow the query. Its run function fills result.
func (q *bucketQuery) builder(state *lua.LState, result *[]Row) *lua.LTable {
	builder := state.NewTable()
	for name, step := range map[string]func(*lua.LState){
		"select": func(state *lua.LState) {
			for i := range state.GetTop() {
				q.selected = append(q.selected, q.field(state, i+1))
			}
		},
		"where":  func(state *lua.LState) { q.where(q.field(state, 1), state.CheckString(2)) },
		"limit":  func(state *lua.LState) { q.limit = min(state.CheckInt(1), 5000) },
		"offset": func(state *lua.LState) { q.offset = state.CheckInt(1) },
		"run":    func(*lua.LState) { *result = q.run() },
	} {
		state.SetField(builder, name, state.NewFunction(func(state *lua.LState) int {
			step(state)
			state.Push(builder)
			return 1
		}))
	}
	return builder
}

// field returns an argument that must name a field of the table.
func (q *bucketQuery) field(state *lua.LState, argument int) string {
	name := state.CheckString(argument)
	if name != "page_name" && name != "page_name_sub" && !slices.Contains(bucketFields[q.table], name) {
		state.RaiseError("Field %s not found in bucket %s.", name, q.table)
	}
	return name
}

// where keeps the rows that have a value. Only page_name is known to ignore case, so no other field does here.
func (q *bucketQuery) where(field, value string) {
	q.rows = slices.DeleteFunc(q.rows, func(row Row) bool {
		switch have := row[field].(type) {
		case string:
			return have != value && (field != "page_name" || !strings.EqualFold(have, value))
		case []any:
			return !slices.Contains(have, any(value))
		}
		return true
	})
}

func (q *bucketQuery) run() []Row {
	rows := q.rows[min(q.offset, len(q.rows)):]
	result := []Row{}
	for _, row := range rows[:min(q.limit, len(rows))] {
		selected := Row{}
		for _, field := range q.selected {
			if value, set := row[field]; set {
				selected[field] = value
			}
		}
		result = append(result, selected)
	}
	return result
}
