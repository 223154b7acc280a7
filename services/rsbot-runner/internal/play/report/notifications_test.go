package report

import (
	"regexp"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/pkg/spoke/spoketest"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

func TestAFailedAvatarsEventFitsItsNotification(t *testing.T) {
	t.Parallel()
	var r *Reporter
	game := spoketest.Start(t, spoke.Config{Game: "rsbot", Service: "rsbot-runner"}, func(s *spoke.Spoke) {
		s.DeclareEvents(EventKinds...)
		s.DeclareNotifications(Notifications...)
		r = New(s)
	})
	r.Status(avatar.Avatar{Name: "alder", Owner: "ann"}, avatar.Status{State: avatar.Failed, Reason: "The key was refused."})
	failed := Notifications[0]
	testenv.Eventually(t, "the event arrives", func() bool { return len(game.Events(failed.Event)) > 0 })
	event := game.Events(failed.Event)[0]
	text := regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(failed.Text, func(field string) string { return gjson.GetBytes(event, field[1:len(field)-1]).Str })
	if !failed.Default || gjson.GetBytes(event, "state").Str != failed.When["state"] || text != "alder has stopped.[ The key was refused.]" {
		t.Errorf("%+v makes %q of %s", failed, text, event)
	}
}
