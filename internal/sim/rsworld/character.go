package rsworld

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"strings"
)

const (
	// TreeID is the locId of a tree. Each interactLoc on one gives a log on the next tick.
	TreeID = 1278
	// LogXP is the Woodcutting XP for one log.
	LogXP = 625

	logoutButton = 2458
	hitpoints    = 3
	woodcutting  = 8
)

var skillNames = [...]string{
	"Attack", "Defence", "Strength", "Hitpoints", "Ranged", "Prayer", "Magic", "Cooking", "Woodcutting", "Fletching", "Fishing",
	"Firemaking", "Crafting", "Smithing", "Mining", "Herblore", "Agility", "Thieving", "Stat18", "Stat19", "Runecraft",
}

// character is a player as the engine holds it.
type character struct {
	// name is in the form that fold returns.
	name     string
	x, z     int
	xp       [len(skillNames)]int
	logs     int
	playtime int

	inWorld bool
	// bot is nil while the character has no game client.
	bot        *bot
	unattended int

	// These take effect on the next tick.
	chopping, leaving bool
	packet            *packet
}

func (w *World) character(name string) *character {
	name = fold(name)
	if w.characters[name] == nil {
		c := &character{name: name, x: 3094, z: 3106}
		c.xp[hitpoints] = 980
		w.characters[name] = c
	}
	return w.characters[name]
}

// fold returns a name as the engine stores it.
func fold(name string) string {
	folded := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	return strings.Trim(folded, "_")
}

// display returns a name as players see it.
func display(name string) string {
	words := strings.Split(fold(name), "_")
	for i, word := range words {
		words[i] = sentenceCase(word)
	}
	return strings.Join(words, " ")
}

func level(xp int) int {
	points := 0
	for n := 1; n < 99; n++ {
		points += int(float64(n) + 300*math.Pow(2, float64(n)/10))
		if xp < points/4 {
			return n
		}
	}
	return 99
}

type result struct {
	Success bool      `json:"success"`
	Message string    `json:"message"`
	Phase   string    `json:"phase,omitempty"`
	Data    *chatData `json:"data,omitempty"`
}

func dispatched(format string, args ...any) result {
	return result{Success: true, Message: fmt.Sprintf(format, args...), Phase: "dispatch"}
}

func (w *World) act(b *bot, action object) result {
	c, kind := b.character, action.text("type")
	w.record.Actions = keep(w.record.Actions, Action{Name: b.name, Type: kind, Message: action.text("message"), JSON: string(encode(action))})
	switch kind {
	case "say":
		return b.speak("", action.text("message"))
	case "privateMessage":
		if w.cfg.Late {
			return b.speak(action.text("targetName"), action.text("message"))
		}
	case "wait", "none":
		return result{Success: true, Message: "Waiting"}
	case "walkTo":
		c.x, c.z = field[int](action, "x"), field[int](action, "z")
		return dispatched("Walking to (%d, %d)", c.x, c.z)
	case "interactLoc":
		id := field[int](action, "locId")
		if id == TreeID {
			c.chopping = true
			b.show(Message{Text: "You swing your axe at the tree."})
		}
		return dispatched("Interacting with loc %d", id)
	case "clickComponent":
		id := field[int](action, "componentId")
		c.leaving = c.leaving || id == logoutButton && !w.inCombat[c.name]
		return dispatched("Clicked component %d", id)
	case "randomizeCharacterDesign":
		return dispatched("Character design randomized")
	case "acceptCharacterDesign":
		c.x, c.z = 3222, 3222
		return dispatched("Character design accepted")
	}
	return result{Message: "Unknown action type: " + kind}
}

// play runs one tick for a character that is in the world.
func (w *World) play(c *character) {
	c.playtime++
	if c.playtime%saveTicks == 0 {
		w.save(c)
	}
	if c.packet != nil {
		w.deliver(c.name, *c.packet)
		c.packet = nil
	}
	if c.bot == nil {
		c.unattended++
		if c.leaving || c.unattended >= lingerTicks {
			w.leaveWorld(c)
		}
		return
	}
	if c.chopping {
		c.chopping = false
		c.logs++
		c.xp[woodcutting] += LogXP
		c.bot.show(Message{Text: "You get some logs."})
	}
	if c.leaving {
		client := c.bot.client
		w.leaveWorld(c)
		w.record.Logouts = keep(w.record.Logouts, c.name)
		w.dismiss(client, LoggedOut)
	}
}

func (w *World) leaveWorld(c *character) {
	c.inWorld, c.leaving, c.chopping, c.bot = false, false, false, nil
	w.save(c)
}

// save writes a version 7 file. Like the engine's, the write is not atomic.
func (w *World) save(c *character) {
	if w.cfg.SavesDir == "" {
		return
	}
	order := binary.BigEndian
	var data []byte
	for _, n := range []int{0x2004, 7, c.x, c.z} {
		data = order.AppendUint16(data, uint16(n))
	}
	data = append(data, make([]byte, 1+13)...) // These are the floor and the appearance.
	data = order.AppendUint16(data, 10000)     // This is the run energy.
	data = order.AppendUint32(data, uint32(c.playtime))
	for _, xp := range c.xp {
		data = append(order.AppendUint32(data, uint32(xp*10)), byte(level(xp)))
	}
	data = append(data, make([]byte, 16)...) // There are no variables, inventories or settings.
	data = order.AppendUint32(data, crc32.ChecksumIEEE(data))

	err := os.MkdirAll(w.cfg.SavesDir, 0o755)
	if err == nil {
		err = os.WriteFile(filepath.Join(w.cfg.SavesDir, c.name+".sav"), data, 0o644)
	}
	if err != nil {
		w.record.SaveError = err
	}
}
