package edit

import (
	"math"
	"strconv"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// vector is an exact position: x, y and z.
type vector [3]float64

func (v vector) block() world.Pos {
	return world.PosAt(v[0], v[1], v[2])
}

// origin is the dimension and position at which a command runs. RCON runs commands at the
// world's spawn, which can move at any time, so the position starts unknown.
type origin struct {
	dimension string  // dimension is empty when it is unknown.
	position  *vector // position is nil when it is unknown.
}

// follow updates the origin as one of execute's clauses does.
func (s *origin) follow(clause []string) {
	switch {
	case len(clause) == 0 || clause[0] == "at":
		*s = origin{}
	case clause[0] == "in":
		// The position becomes unknown, because the game scales it on the way into another dimension.
		if id := dimensionID(clause[1]); id != s.dimension {
			*s = origin{dimension: id}
		}
	case clause[0] == "positioned":
		position, known := s.resolve(clause[1:])
		if s.position = &position; !known {
			s.position = nil
		}
	case clause[0] == "align" && s.position != nil:
		for axis, name := range "xyz" {
			if strings.ContainsRune(clause[1], name) {
				s.position[axis] = math.Floor(s.position[axis])
			}
		}
	}
}

// resolve works out three coordinates, each absolute or relative. As in the game,
// a whole x or z means the middle of that block. Local ones, with ^, are not known.
func (s *origin) resolve(words []string) (v vector, known bool) {
	if len(words) != len(v) {
		return v, false
	}
	for axis, word := range words {
		text, relative := strings.CutPrefix(word, "~")
		if relative && text == "" {
			text = "0"
		}
		n, err := strconv.ParseFloat(text, 64)
		switch {
		case err != nil || strings.Trim(text, "-.0123456789") != "" || relative && s.position == nil:
			return vector{}, false
		case relative:
			n += s.position[axis]
		case axis != 1 && !strings.Contains(text, "."):
			n += 0.5
		}
		if math.Abs(n) > math.MaxInt32 {
			return vector{}, false
		}
		v[axis] = n
	}
	return v, true
}

// dimensionID returns the id that the game reads from a dimension argument, or "" if it is not
// valid. Waygate's own short names, such as "nether", give "", because the game does not know
// them.
func dimensionID(argument string) string {
	id := world.Namespaced(argument)
	if safe, err := world.DimensionID(id); err != nil || safe != id {
		return ""
	}
	return id
}
