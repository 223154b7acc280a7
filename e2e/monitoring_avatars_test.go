package e2e

import (
	"context"
	"sync/atomic"

	"github.com/waygate/waygate/internal/sim/model"
)

// startRunner starts rsbot-runner, for a simulated world. Its model plays two turns, each
// with a request that the bridge refuses, and never answers in the third, so a sandbox stays.
func (lab *homelab) startRunner() {
	play := model.Woodcutter("alder", `await fetch("http://localhost:7780/status"); return await bot.chopTree()`)
	var played atomic.Int32
	lab.runner = newAvatarSite(lab.joined("rsbot-runner"), func(ctx context.Context, request model.Request) model.Reply {
		if len(request.Results()) > 0 {
			played.Add(1)
		} else if played.Load() >= 2 {
			<-ctx.Done()
		}
		return play(ctx, request)
	})
	lab.runner.Env["RSBOT_TURN_PAUSE"] = "2s"
	lab.runner.with(lab.prometheus.standIn("rsbot-runner")).Start("rsbot-runner")
}

func (lab *homelab) startAvatar() {
	lab.runner.storeCredential("rsbot-runner", "operator")
	lab.prometheus.waitFor(`waygate_rsbot_xp_total == 0`)
	lab.Waygate("call", "rsbot_create_avatar", "avatar=alder", "engine=claude-code")
	lab.Waygate("call", "rsbot_start_avatar", "avatar=alder")
}
