package fleet

import (
	"testing"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestAnOwnerIsNotToldAboutTheOperatorsMachine(t *testing.T) {
	for want, fault := range map[string]error{
		"the avatars' database cannot be reached; try again shortly": storetest.Outage(t, "hushed"),
		"open [path]: permission denied":                             proto.Errorf(proto.Unavailable, "open /srv/waygate/alder: permission denied"),
		"alder is not running (it is paused)":                        proto.Errorf(proto.Unavailable, "alder is not running (it is paused)"),
	} {
		if told := ForOwner(fault); told.Error() != want || proto.CodeOf(told) != proto.Unavailable {
			t.Errorf("%v is told as %s: %v", fault, proto.CodeOf(told), told)
		}
	}
}
