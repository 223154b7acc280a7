package scheduler

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestASeatIsOneRunnersAndKeepsItsID(t *testing.T) {
	sit := func(dir string) (string, func() error) {
		id, leave, err := LockDataDir(t.Context(), dir)
		storetest.OK(t, err)
		return id, leave
	}
	dir := t.TempDir()
	first, leave := sit(dir)
	other, leaveOther := sit(t.TempDir())
	impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, _, err := LockDataDir(impatient, dir); !strings.Contains(fmt.Sprint(err), "another runner is using") {
		t.Errorf("a second runner got %v", err)
	}
	storetest.OK(t, leave(), leaveOther())
	again, leave := sit(dir)
	if err := leave(); err != nil || again != first || other == first {
		t.Errorf("ids %s, %s and elsewhere %s (%v)", first, again, other, err)
	}
}
