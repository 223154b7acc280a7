package instance

import (
	"context"
	"errors"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/privacy"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/saving"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/build"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/output"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
)

// RunCommand serves run_command and the rcon script. It runs a command that a caller wrote, and
// returns the output in pages.
func (i *Instance) RunCommand(ctx context.Context, call toolbox.Call, request output.Request) (output.Page, error) {
	return i.Output.Page(ctx, call, request, i.run)
}

// run runs a command if the policy allows it for the caller's role, and it shows nothing that is
// hidden from them. It tells the Saver and the undo log what the command changes.
func (i *Instance) run(ctx context.Context, call toolbox.Call, text string) (result toolbox.CommandResult, err error) {
	if err := rcon.Check(text); err != nil {
		return result, err
	}
	verdict := i.policy.Judge(text)
	if err := call.Require(ctx, verdict.Role); proto.CodeOf(err) == proto.Forbidden && !errors.Is(err, proto.ErrDenied) {
		return result, proto.Errorf(proto.Forbidden, "This command needs the %s role: %s. Nothing was run.", verdict.Role, verdict.Reason)
	} else if err != nil {
		return result, err
	}
	if err := i.Privacy.Check(call, verdict.Role, privacy.OfCommand(call.Who(), text)); err != nil {
		return result, err
	}

	env, send := i.Env(call), func() (string, error) { return i.send(ctx, text) }
	switch command := edit.Parse(text); {
	case command.Effect == edit.Builds:
		return build.RunCommand(ctx, env, command, send)
	case saving.IsCommand(command.Name):
		result.Output, err = env.Saver().Forward(ctx, text, send)
	case command.Effect == edit.Messages || verdict.Role == proto.Read:
		result.Output, err = send()
	default:
		env.Saver().Track(ctx, func() (bool, []edit.Change) {
			result.Output, err = send()
			return true, command.Changes()
		})
	}
	return result, err
}

// cutNotice ends an output that Paper cut, so that nobody takes it for the whole.
const cutNotice = "\n[The server cut this reply short, as Paper does after 33 parts. Ask for less at a time.]"

// send sends a caller's command that has passed the checks. If the policy judged it as a
// vanilla command, it is sent so that no plugin's command of the same name runs instead.
func (i *Instance) send(ctx context.Context, command string) (string, error) {
	output, err := i.console.RunMixed(ctx, command, i.policy.MeansVanilla)
	if err != nil || !i.policy.MeansVanilla(command) {
		return output, err
	}
	output, cut := i.console.Complete(ctx, command, output)
	if cut {
		output += cutNotice
	}
	return output, nil
}
