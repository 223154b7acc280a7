package minecraft

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	errNoEntity = errors.New("No entity was found")
	errNoPlayer = errors.New("No player was found")

	nameArgument     = regexp.MustCompile(`^(?:([\w.+-]{1,16})|"([^"\\]{1,16})")$`)
	selectorArgument = regexp.MustCompile(`^@([aeps])(?:\[(.*)\])?$`)
)

// Entities takes a player's name or a selector, and returns what it matches.
func (c *Call) Entities() ([]*Entity, error) {
	word := c.Word()
	if name := nameArgument.FindStringSubmatch(word); name != nil {
		return slices.DeleteFunc(c.Game.players(), func(e *Entity) bool {
			return !strings.EqualFold(e.Name, name[1]+name[2])
		}), nil
	}
	parts := selectorArgument.FindStringSubmatch(word)
	if parts == nil {
		return nil, ErrSyntax
	}
	sel := selector{origin: c.Pos, limit: math.MaxInt, far: math.Inf(1)}
	for key, value := range pairs(parts[2], "=") {
		if err := sel.set(key, value); err != nil {
			return nil, err
		}
	}
	candidates := c.Game.players()
	switch parts[1] {
	case "e":
		candidates = slices.Clone(c.Game.Entities)
	case "s":
		candidates = slices.DeleteFunc(slices.Clone(c.Game.Entities), func(e *Entity) bool { return e != c.Self })
	case "p":
		sel.limit = 1
		slices.SortStableFunc(candidates, func(a, b *Entity) int { return cmp.Compare(sel.distance(a), sel.distance(b)) })
	}
	found := slices.DeleteFunc(candidates, func(e *Entity) bool { return !sel.matches(e, c.Dimension) })
	return found[:min(len(found), sel.limit)], nil
}

// selector holds the options of an entity selector. It treats entities as points, where the
// game uses their hitboxes.
type selector struct {
	entityType, name string
	origin, size     Vec
	near, far        float64
	// boxed is true if dx, dy or dz was given. placed is true if any option is about position,
	// which limits the selector to the caller's dimension.
	boxed, placed bool
	limit         int
}

func (s *selector) set(key, value string) (err error) {
	switch key {
	case "type":
		s.entityType = namespaced(value)
	case "name":
		s.name = strings.Trim(value, `"`)
	case "limit":
		if s.limit, err = strconv.Atoi(value); err != nil || s.limit < 1 {
			return ErrSyntax
		}
	case "x", "y", "z":
		s.placed = true
		s.origin[key[0]-'x'], err = parseNumber(value)
	case "dx", "dy", "dz":
		s.placed, s.boxed = true, true
		s.size[key[1]-'x'], err = parseNumber(value)
	case "distance":
		s.placed = true
		return s.setDistance(value)
	default:
		return fmt.Errorf("Unknown option '%s'", key)
	}
	return err
}

func (s *selector) setDistance(value string) (err error) {
	near, far, isRange := strings.Cut(value, "..")
	if !isRange {
		far = near
	}
	if s.near, err = parseNumber(cmp.Or(near, "0")); err != nil || far == "" {
		return err
	}
	s.far, err = parseNumber(far)
	return err
}

func (s *selector) distance(e *Entity) float64 {
	return math.Hypot(math.Hypot(e.Pos[0]-s.origin[0], e.Pos[1]-s.origin[1]), e.Pos[2]-s.origin[2])
}

func (s *selector) matches(e *Entity, dimension string) bool {
	switch {
	case s.entityType != "" && e.Type != s.entityType, s.name != "" && e.Name != s.name:
		return false
	case s.placed && e.Dimension != dimension:
		return false
	case s.distance(e) < s.near || s.distance(e) > s.far:
		return false
	}
	for axis, size := range s.size {
		// The game's box is one block larger than dx, dy and dz say.
		if offset := e.Pos[axis] - s.origin[axis]; s.boxed && (offset < min(size, 0) || offset >= max(size, 0)+1) {
			return false
		}
	}
	return true
}
