package rssdk

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	databaseFile = EngineDir + "/db.sqlite"
	queryLimit   = time.Minute
)

//go:embed query.ts
var queryScript string

var (
	// loginTables are needed whatever the checkout's schema says.
	loginTables = []string{"account", "account_login"}
	prismaModel = regexp.MustCompile(`(?m)^model\s+(\w+)`)
	bunError    = regexp.MustCompile(`(?m)^\w*(?:[eE]rror|E[A-Z]+): .*`)
)

// query returns the first column of a query on the engine's database. Bun has
// SQLite built in, which spares the runner a copy.
func (c *Checkout) query(ctx context.Context, bun, sql string) (values []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, bun, "--no-install", "--eval", queryScript)
	cmd.Dir, cmd.Stderr = "/", &stderr
	cmd.Env = []string{"DATABASE=" + c.path(databaseFile), "QUERY=" + sql, "DO_NOT_TRACK=1"}
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w %s", bun, err, bunError.FindString(stderr.String()))
	}
	err = json.Unmarshal(out, &values)
	return values, err
}

// AnyAccount returns the name of one account, or "" if there is none that can be read.
func (c *Checkout) AnyAccount(ctx context.Context, bun string) (string, error) {
	if !c.usesSQLite() {
		return "", nil
	}
	// The query picks a name that is already in canonical form. The gateway would normalise any
	// other, and register the result as a new account.
	names, err := c.query(ctx, bun, "SELECT username FROM account WHERE username NOT GLOB '*[^a-z0-9]*' AND length(username) BETWEEN 1 AND 12 LIMIT 1")
	if err != nil || len(names) == 0 {
		return "", err
	}
	return names[0], nil
}

// checkTables checks that the account database has been migrated.
func (c *Checkout) checkTables(ctx context.Context, bun string) *problem {
	if !c.usesSQLite() {
		return nil
	}
	fix := c.runFix("bun run sqlite:migrate", EngineDir)
	if missing := c.require(fix, databaseFile); missing != nil {
		return missing
	}
	tables, err := c.query(ctx, bun, "SELECT name FROM sqlite_master WHERE type = 'table'")
	if err != nil {
		return &problem{fmt.Sprintf("%s cannot be read: %v", databaseFile, err), "Check that Bun runs. If the file is damaged, restore it from a backup."}
	}
	wanted := slices.Clone(loginTables)
	schema, _ := c.text(EngineDir, "prisma/singleworld/schema.prisma")
	if !strings.Contains(schema, "@@map") { // With @@map, a table's name differs from its model's.
		for _, model := range prismaModel.FindAllStringSubmatch(schema, -1) {
			wanted = append(wanted, model[1])
		}
	}
	slices.Sort(wanted)
	missing := slices.DeleteFunc(slices.Compact(wanted), func(table string) bool { return slices.Contains(tables, table) })
	if len(missing) > 0 {
		return &problem{fmt.Sprintf("%s lacks the tables %s", databaseFile, strings.Join(missing, ", ")), fix}
	}
	return nil
}
