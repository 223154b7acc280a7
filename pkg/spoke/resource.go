package spoke

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// Resource describes a read-only JSON document.
type Resource struct {
	// Name ends the resource's URI and its GET route: [a-z0-9_-]{1,64}.
	Name        string
	Title       string
	Description string
	// Role is the least role that may read it. Empty means Read.
	Role Role
}

// HandleResource serves a resource. The handler is called as for [Handle].
func HandleResource[Out any](s *Spoke, resource Resource, handler func(ctx context.Context, call *Call) (Out, error)) {
	s.addResource(resource, nil, nil, func(ctx context.Context, call *Call, _ []byte) (any, error) { return handler(ctx, call) })
}

// HandleResourceQuery serves a resource whose GET route takes query parameters. Their names follow the rule
// for Resource.Name. Those that were given are decoded into In, as a JSON object of strings. The front
// refuses any other.
func HandleResourceQuery[In, Out any](s *Spoke, resource Resource, parameters []string, handler func(ctx context.Context, call *Call, in In) (Out, error)) {
	var properties []string
	for _, name := range parameters {
		properties = append(properties, fmt.Sprintf(`%q:{"type":"string"}`, name))
	}
	// The schema compiles, because Run refuses a parameter whose name is not valid.
	input := compileAtFirstUse(fmt.Appendf(nil, `{"type":"object","properties":{%s},"additionalProperties":false}`, strings.Join(properties, ",")))
	s.addResource(resource, parameters, input, decoding(handler))
}

func (s *Spoke) addResource(r Resource, parameters []string, input func() (*proto.Schema, error), handle func(context.Context, *Call, []byte) (any, error)) {
	role := cmp.Or(r.Role, Read)
	s.manifest.Resources = append(s.manifest.Resources, wire.Resource{Name: r.Name, Title: r.Title, Description: r.Description, Role: role, Parameters: parameters})
	s.add(&endpoint{endpointKey: endpointKey{wire.Reads, r.Name}, role: role, timeout: wire.DefaultTimeout, readOnly: true, input: input, handle: handle})
}
