package minecraft

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
)

var (
	// snbtToken matches a quoted string, a bare word or one mark.
	snbtToken = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|<\.\.\.>|[\w.+-]+|.`)
	// suffixedNumber matches a number whose type is given by its last letter.
	suffixedNumber = regexp.MustCompile(`^-?[\d.]+[bsLfd]$`)
)

func getData(c *Call) error {
	head, value, err := c.source()
	if err == nil {
		c.ReplyParts(append(head, messageParts(value)...)...)
	}
	return err
}

// setString simulates "data modify storage … set string". Like the game, it fails on a list or
// a compound with a message that quotes the whole tag as one part.
func setString(c *Call) error {
	storage, _ := c.Word(), c.Word()
	if c.Word() != "set" || c.Word() != "string" || !c.Game.AtLeast("1.19.4") {
		return ErrSyntax
	}
	_, value, err := c.source()
	switch {
	case err != nil:
		return err
	case !strings.ContainsAny(value[:1], "[{"):
		c.Game.StorageWrites++
		return c.finish("Modified storage %s", namespaced(storage))
	}
	return errors.New(c.Game.changedIn("1.21.9", "Expected value, got: ", "Expected a value: got ") + compact(value))
}

// source takes an entity or a block and an optional path. It returns the parts
// that head the game's reply about it, and the tag as SNBT.
func (c *Call) source() (head []string, value string, err error) {
	var tags map[string]string
	switch c.Word() {
	case "entity":
		entity, err := c.entity()
		if err != nil {
			return nil, "", err
		}
		head, tags = append(entity.displayParts(), " has the following entity data: "), c.session.server.tagsOf(entity)
	case "block":
		pos, err := c.LoadedBlockPos()
		if err != nil {
			return nil, "", err
		}
		if tags = c.Game.Blocks[pos].Data; tags == nil {
			return nil, "", errNoBlockEntity
		}
		head = []string{strconv.Itoa(pos.X), ", ", strconv.Itoa(pos.Y), ", ", strconv.Itoa(pos.Z), " has the following block data: "}
	default:
		return nil, "", ErrSyntax
	}
	path := c.Rest()
	switch {
	case path == "":
		return head, compound(tags), nil
	case path == "bukkit.lastKnownName" && tags["bukkit"] != "":
		_, name, _ := strings.Cut(strings.TrimSuffix(tags["bukkit"], "}"), "lastKnownName: ")
		return head, name, nil
	case tags[path] == "":
		return nil, "", fmt.Errorf("Found no elements matching %s", path)
	}
	return head, tags[path], nil
}

func (c *Call) entity() (*Entity, error) {
	entities, err := c.Entities()
	switch {
	case err != nil:
		return nil, err
	case len(entities) == 0:
		return nil, errNoEntity
	case len(entities) > 1:
		return nil, errors.New("Only one entity is allowed, but the provided selector allows more than one")
	}
	return entities[0], nil
}

// tagsOf returns an entity's tags as SNBT.
func (s *Server) tagsOf(entity *Entity) map[string]string {
	tags := map[string]string{
		"Pos":       fmt.Sprintf("[%s, %s, %s]", double(entity.Pos[0]), double(entity.Pos[1]), double(entity.Pos[2])),
		"Dimension": strconv.Quote(entity.Dimension),
	}
	if entity.Type == playerType {
		tags["Rotation"] = "[0.0f, 0.0f]"
		// The error is ignored, because the UUID comes from the simulator.
		id, _ := hex.DecodeString(strings.ReplaceAll(s.UUID(entity.Name), "-", ""))
		word := func(i int) int32 { return int32(binary.BigEndian.Uint32(id[4*i:])) }
		tags["UUID"] = fmt.Sprintf("[I; %d, %d, %d, %d]", word(0), word(1), word(2), word(3))
		if s.config.Flavour == Paper {
			tags["bukkit"] = "{keepLevel: 0b, lastKnownName: " + strconv.Quote(entity.Name) + "}"
		}
	}
	maps.Copy(tags, entity.Data)
	return tags
}

// messageParts splits SNBT into the parts of a message, as the game does to colour it. Each
// bracket, quote, key, value, type suffix, separator and space is a part.
func messageParts(snbt string) (parts []string) {
	for _, token := range snbtToken.FindAllString(snbt, -1) {
		switch last := len(token) - 1; {
		case last > 0 && strings.ContainsAny(token[:1], `"'`):
			parts = append(parts, token[:1], token[1:last], token[last:])
		case suffixedNumber.MatchString(token):
			parts = append(parts, token[:last], token[last:])
		default:
			parts = append(parts, token)
		}
	}
	return parts
}

// compact returns SNBT without the spaces between its tokens.
func compact(snbt string) string {
	return snbtToken.ReplaceAllStringFunc(snbt, func(token string) string { return strings.TrimPrefix(token, " ") })
}

// double formats a number as an SNBT double.
func double(n float64) string {
	text := strconv.FormatFloat(n, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text + "d"
}
