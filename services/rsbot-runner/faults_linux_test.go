package rsbotrunner

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// As after a rotation, before the new key file has been copied to this runner.
func TestAFaultOfTheRunnersIsWaitedOut(t *testing.T) {
	r := newRig(t)
	r.start(nil)
	r.play()
	a, keys := r.next(), r.settings["RSBOT_KEY_FILE"]
	must(0, os.Rename(keys, keys+".away"))
	a.Say("GOAL: Cut ten logs")
	r.has(r.await("avatar_status", alder, "its runner has a fault"), `"state":"waiting"`, `"enabled":true`, "!"+keys)
	r.has(r.await("avatar_log", alder, "its runner has a fault"), "!"+keys)
	_, toOwner := r.ann.Call(t.Context(), "create_avatar", `{"avatar":"birch"}`)
	_, toOperator := r.admin.Call(t.Context(), "create_avatar", `{"avatar":"birch"}`)
	r.has(fmt.Sprint(toOwner), "tell the operator", "!"+keys)
	r.has(fmt.Sprint(toOperator), keys)
	must(0, os.Rename(keys+".away", keys))
	a = r.prompted("Continue with your goal: Cut ten logs")

	must(0, r.store.RemoveCredential(t.Context(), store.Everyone, "ann", avatar.Anthropic))
	a.Say("STATUS: continue")
	r.has(r.await("avatar_status", alder, `"state":"failed"`), "has no anthropic credential")
}

func TestAWrapUpThatTheBudgetCutsShortIsFinishedLater(t *testing.T) {
	r := newRig(t)
	r.start(config.Settings{"RSBOT_SESSION_TURNS": "1"})
	r.play()
	r.next().Say("GOAL: Cut ten logs")
	a := r.prompted("Wrap up")
	must(0, r.store.SetBudget(t.Context(), store.Everyone, "ann", 1))
	a.Use("bash", map[string]string{"command": "true"})
	r.await("avatar_status", alder, "the daily budget is spent")
	must(0, r.store.SetBudget(t.Context(), store.Everyone, "ann", avatar.Dollar))
	r.has(r.prompted("Wrap up").Text(), "GOAL: Cut ten logs") // in the session that has the lessons
}

func TestTheStatusSaysWhatATurnIsWaitingFor(t *testing.T) {
	r := newRig(t)
	r.start(nil)
	r.play()
	a := r.next()
	r.has(r.await("avatar_status", alder, "the model provider has not answered yet"), `"state":"waiting"`)
	throttled := model.Throttled
	throttled.RetryAfter = 8 * time.Second
	a.Answer(model.Reply{Failure: &throttled})
	r.has(r.await("avatar_status", alder, "limiting the rate of requests"), `"resumes":"20`)
	a = r.next()
	a.Use("bash", map[string]string{"command": "sleep 100"})
	r.await("avatar_status", alder, `"state":"playing"`)
	r.world.Close()
	r.await("avatar_status", alder, "the world is down")
}

func TestARequestWithoutAnAnswerIsShownButNotCharged(t *testing.T) {
	r := newRig(t)
	r.start(nil)
	r.play()
	r.next()
	r.call("stop_avatar", alder)
	r.has(r.await("avatar_status", alder, `"unanswered_today_usd":0.`), `"spent_today_usd":0,`, `"owner_spent_today_usd":0,`)
}
