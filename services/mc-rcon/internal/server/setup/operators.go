package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
)

// commandLevel is the lowest operator level that may run game commands. Level 1 only lifts
// spawn protection.
const commandLevel = 2

var uuidForm = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

// Operator is an entry of ops.json.
type Operator struct {
	UUID  string      `json:"uuid"`
	Name  string      `json:"name"`
	Level json.Number `json:"level"` // The game also accepts "4" and 4.0.
}

// Is reports whether the entry is for a player. uuid may be empty if it is not known.
// Otherwise the UUID decides, because the file keeps a name after its owner has changed it.
func (o Operator) Is(name, uuid string) bool {
	if o.UUID != "" && uuid != "" {
		return strings.EqualFold(o.UUID, uuid)
	}
	return strings.EqualFold(o.Name, name)
}

// Operators returns the entries of ops.json that may run game commands. malformed describes
// each entry that is skipped because it is not valid.
func (s *Setup) Operators() (operators []Operator, malformed []string, err error) {
	if s.Dir == "" {
		return nil, nil, nil
	}
	path := filepath.Join(s.Dir, "ops.json")
	text, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if strings.TrimSpace(text) == "" {
		return nil, nil, nil
	}
	var entries []json.RawMessage
	if err := json.Unmarshal([]byte(text), &entries); err != nil {
		return nil, nil, fmt.Errorf("%s is not a JSON list of operators: %w", path, err)
	}
	for i, entry := range entries {
		switch operator, level, err := readOperator(entry); {
		case err != nil && operator.Name != "":
			malformed = append(malformed, fmt.Sprintf("entry %d (%.40q) %v", i+1, operator.Name, err))
		case err != nil:
			malformed = append(malformed, fmt.Sprintf("entry %d %v", i+1, err))
		case level >= commandLevel:
			operators = append(operators, operator)
		}
	}
	return operators, malformed, nil
}

// readOperator parses one entry of ops.json. Its error is worded to follow the words "the
// entry".
func readOperator(entry json.RawMessage) (operator Operator, level float64, err error) {
	if !bytes.HasPrefix(entry, []byte("{")) {
		return operator, 0, fmt.Errorf("is %.40s, not an object", strings.Join(strings.Fields(string(entry)), " "))
	}
	err = json.Unmarshal(entry, &operator)
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && misfit.Field != "level" {
		return operator, 0, fmt.Errorf("has a %s that is not text", misfit.Field)
	}
	level, levelErr := operator.Level.Float64()
	switch {
	case err != nil || levelErr != nil:
		return operator, 0, errors.New("has no number for its level")
	case operator.Name == "" && operator.UUID == "":
		return operator, 0, errors.New("has neither a name nor a uuid")
	case operator.UUID != "" && !uuidForm.MatchString(operator.UUID):
		return operator, 0, errors.New("has a uuid that is not of the form 8-4-4-4-12")
	}
	return operator, level, nil
}
