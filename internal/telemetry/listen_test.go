package telemetry

import (
	"strings"
	"testing"
)

func TestABadAddressIsNotBlamedOnAnotherProgram(t *testing.T) {
	for _, addr := range []string{"", "8770", "127.0.0.1:99999"} {
		if _, err := Listen("WAYGATE_ADDR", addr); err == nil || !strings.Contains(err.Error(), "use host:port") {
			t.Errorf("%q gave %v", addr, err)
		}
	}
}
