package hub

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
)

const (
	// mainUser is the NATS user of the waygate command on the operator's own server.
	mainUser = "waygate"
	// fixedUserID keeps names the same each time that the configuration is printed.
	fixedUserID = "000000"
)

const natsConfig = `# Waygate's part of a nats-server configuration, from "waygate permissions".
# Print it again after an upgrade. The server must also have JetStream on, and
# each $..._PASSWORD, as a variable at the top of this file or in its environment.

max_payload: {{.PayloadMB}}MB

accounts {
  WAYGATE {
    jetstream: enabled
    users: [
{{- range .Users}}
      # For {{.Purpose}}: NATS_URL=tls://{{.Name}}:PASSWORD@HOST:PORT
      {
        user: "{{.Name}}"
        password: ${{.Variable}}_PASSWORD
        permissions {
          publish {
            allow: {{list .Publish.Allow}}
{{- with .Publish.Deny}}
            deny: {{list .}}
{{- end}}
          }
          subscribe {
            allow: {{list .Subscribe.Allow}}
{{- with .Subscribe.Deny}}
            deny: {{list .}}
{{- end}}
          }
          allow_responses { max: {{.Response.MaxMsgs}}, expires: "{{.Response.Expires}}" }
        }
      }
{{- end}}
    ]
  }
}
`

type configUser struct {
	Name, Variable, Purpose string
	*server.Permissions
}

// WriteConfig writes an account in nats-server's configuration syntax. It has one user for the waygate
// command, which runs the services listed in together, and one user for each service listed in apart.
func WriteConfig(w io.Writer, together, apart []bus.Identity) error {
	all, err := mainPermissions(together, apart)
	if err != nil {
		return err
	}
	users := []configUser{{mainUser, "WAYGATE", "waygate up and the other waygate commands", all}}
	for _, id := range apart {
		r, err := lookUp(id)
		if err != nil {
			return err
		}
		name := id.User(fixedUserID)
		if !slices.ContainsFunc(users, func(u configUser) bool { return u.Name == name }) {
			users = append(users, configUser{name, passwordVariable(id), id.Service + " in its own process", r.permissions(name, id)})
		}
	}
	config := template.Must(template.New("").Funcs(template.FuncMap{"list": configList}).Parse(natsConfig))
	return config.Execute(w, struct {
		PayloadMB int
		Users     []configUser
	}{wire.MaxPayload >> 20, users})
}

// mainPermissions returns the permissions of mainUser. They are those of the operator and of the services
// in together, plus creating and restoring streams, which the embedded hub does itself.
func mainPermissions(together, apart []bus.Identity) (*server.Permissions, error) {
	all := operatorRow.permissions(mainUser, operator)
	for _, id := range together {
		r, err := lookUp(id)
		if err != nil {
			return nil, err
		}
		own := r.permissions(mainUser, id)
		all.Publish.Allow = append(all.Publish.Allow, own.Publish.Allow...)
		all.Subscribe.Allow = append(all.Subscribe.Allow, own.Subscribe.Allow...)
	}
	streams := hubstore.SharedStreams()
	for _, bucket := range bucketsOf(slices.Concat(together, apart)...) {
		streams[bucket.Stream()] = bucket.Subjects()
	}
	var g grant
	g.publish("$JS.API.INFO")
	for stream, subjects := range streams {
		g.backUp(stream)
		g.publish(subjects, "$JS.API.STREAM.CREATE."+stream, "$JS.API.STREAM.UPDATE."+stream,
			"$JS.API.STREAM.RESTORE."+stream, "$JS.SNAPSHOT.RESTORE."+stream+".*")
	}
	// The operator may back up any stream of the embedded hub, but here only Waygate's.
	var anyStream grant
	anyStream.backUp("*")
	all.Publish.Allow = slices.DeleteFunc(all.Publish.Allow, func(subject string) bool { return slices.Contains(anyStream.allowPublish, subject) })
	all.Publish.Allow = append(all.Publish.Allow, g.allowPublish...)
	return all, nil
}

func passwordVariable(id bus.Identity) string {
	name := id.Service
	if which := cmp.Or(id.Owner, id.Instance); which != wire.DefaultInstance {
		name += "_" + which
	}
	return strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

func configList(subjects []string) string {
	var list strings.Builder
	for _, subject := range slices.Compact(slices.Sorted(slices.Values(subjects))) {
		list.WriteString("\n              " + strconv.Quote(subject))
	}
	return "[" + list.String() + "\n            ]"
}
