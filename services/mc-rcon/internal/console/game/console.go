package game

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/policy"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
)

// Console runs the game's own commands on any server. On Bukkit servers, such as
// Paper, a plugin can take a command's name, so it puts "minecraft:" before the
// name there. It is safe for concurrent use.
type Console struct {
	client *rcon.Client
	// bukkit is set if the server knows "minecraft:" at the start of a command, as only Bukkit does.
	bukkit atomic.Bool
	// prefixNested is set if it knows the prefix after "run" too. The client's lock guards it.
	prefixNested bool
}

// NewConsole returns a console on a client that has not been used yet.
func NewConsole(client *rcon.Client) *Console {
	c := &Console{client: client}
	client.OnConnect = c.detect
	return c
}

// detect finds out where the server accepts "minecraft:" before a command's name. It uses
// harmless queries, because a command that changes the game cannot be tried both ways.
func (c *Console) detect(ctx context.Context, run rcon.RunFunc) (err error) {
	knows := func(query string) bool {
		var reply string
		reply, err = Server(run).Run(ctx, query)
		return gameTime.MatchString(reply)
	}
	c.bukkit.Store(knows("minecraft:time query gametime"))
	c.prefixNested = c.bukkit.Load() && knows("minecraft:execute run minecraft:time query gametime")
	return err
}

// Run runs a command in which every name means the game's own command.
func (c *Console) Run(ctx context.Context, command string) (string, error) {
	return c.RunMixed(ctx, command, func(string) bool { return true })
}

// RunMixed runs a command that may name plugins' commands too. isVanilla says,
// of the command and of each that it runs, whether it means the game's own.
func (c *Console) RunMixed(ctx context.Context, command string, isVanilla func(command string) bool) (string, error) {
	return c.client.RunRewritten(ctx, command, func() (string, error) {
		if !c.bukkit.Load() {
			return command, nil
		}
		prefixed := c.prefix(strings.TrimPrefix(command, "/"), isVanilla)
		if len(prefixed) > rcon.MaxCommand {
			return "", proto.Errorf(proto.TooLarge, "With the %q that this server needs before its names, the command is %d bytes long, and Minecraft's RCON accepts at most 1,446. Split it into several commands.", policy.Namespace, len(prefixed))
		}
		return prefixed, nil
	})
}

// prefix puts "minecraft:" before each name in a command that isVanilla accepts.
func (c *Console) prefix(command string, isVanilla func(string) bool) string {
	prefixed := command
	for i, inner := range slices.Backward(policy.Chain(command)) {
		if (i == 0 || c.prefixNested) && policy.CanTakeNamespace(inner) && isVanilla(inner) {
			at := len(command) - len(inner)
			prefixed = prefixed[:at] + policy.Namespace + prefixed[at:]
		}
	}
	return prefixed
}
