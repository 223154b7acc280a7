package minecraft

import (
	"errors"
	"strconv"
)

// execute runs the next sub-command of execute, and then the rest.
func (s *Server) execute(c *Call) (err error) {
	switch word := c.Word(); word {
	case "run":
		s.dispatch(c)
		return nil
	case "if", "unless":
		return s.executeIf(c, word == "if")
	case "as", "at":
		return s.executeForEach(c, word == "as")
	case "in":
		err = c.setDimension()
	case "positioned":
		c.Pos, err = c.Vec()
	default:
		err = ErrSyntax
	}
	if err != nil {
		return err
	}
	return s.execute(c)
}

// executeForEach runs the rest of "execute as" or "execute at" for each entity. Like the game,
// it says nothing at all when no entity matches.
func (s *Server) executeForEach(c *Call, as bool) error {
	entities, err := c.Entities()
	if err != nil {
		return err
	}
	c.forked = true
	for _, entity := range entities {
		fork := *c
		if as {
			fork.Self = entity
		} else {
			fork.Dimension, fork.Pos = entity.Dimension, entity.Pos
		}
		if err := s.execute(&fork); errors.Is(err, ErrSyntax) {
			return err
		}
	}
	return nil
}

func (s *Server) executeIf(c *Call, want bool) error {
	holds, count, err := c.test()
	c.forked = c.forked || c.More()
	switch {
	case err != nil:
		return err
	case holds != want:
		return errors.New("Test failed" + countSuffix(c.Game, count))
	case c.More():
		return s.execute(c)
	}
	return c.finish("Test passed%s", countSuffix(c.Game, count))
}

func countSuffix(g *Game, count int) string {
	if count == 0 {
		return ""
	}
	return g.changedIn("26.1", ", count: ", ". Count: ") + strconv.Itoa(count)
}

// test evaluates the condition of "execute if". count is the number of entities that matched.
func (c *Call) test() (holds bool, count int, err error) {
	switch c.Word() {
	case "entity":
		entities, err := c.Entities()
		return len(entities) > 0, len(entities), err
	case "block":
		holds, err = ifBlock(c)
	case "loaded":
		holds, err = ifLoaded(c)
	case "predicate":
		holds, err = ifWeather(c)
	default:
		err = ErrSyntax
	}
	return holds, 0, err
}
