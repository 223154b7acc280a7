package minecraft

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Console is the sender of a command that is typed at the server's console.
const Console = ""

const rconSender = "Rcon"

// switchSaving runs save-on or save-off for RCON.
func (s *Server) switchSaving(c *Call, on bool) error {
	if err := c.End(); err != nil {
		return err
	}
	feedback, err := s.setSaving(rconSender, on)
	if err != nil {
		return err
	}
	return c.finish("%s", feedback)
}

// SetSaving runs save-on or save-off for the Console, or for a player of that
// display name. It fails if that changes nothing.
func (s *Server) SetSaving(sender string, on bool) (err error) {
	s.Do(func(*Game) { _, err = s.setSaving(sender, on) })
	return err
}

func (s *Server) setSaving(sender string, on bool) (feedback string, err error) {
	feedback, unchanged := "Automatic saving is now disabled", "Saving is already turned off"
	if on {
		feedback, unchanged = "Automatic saving is now enabled", "Saving is already turned on"
	}
	if s.game.SavingOff != on {
		return "", errors.New(unchanged)
	}
	s.game.SavingOff = !on
	s.logFeedback(sender, feedback)
	return feedback, nil
}

// saveAll is the save-all command. Like the game's, it saves even after save-off.
func (s *Server) saveAll(c *Call) error {
	option := c.Rest()
	if option != "" && option != "flush" {
		return ErrSyntax
	}
	c.Reply("Saving the game (this may take a moment!)")
	if option == "flush" && s.generated != nil && errors.Join(s.saveChunks(c.Game), s.savePlayers(c.Game)) != nil || s.rewriteLevel() != nil {
		return errors.New("Unable to save the game (is there enough disk space?)")
	}
	c.Reply("Saved the game")
	s.logFeedback(rconSender, "Saved the game")
	return nil
}

// rewriteLevel gives a world folder a new level.dat, as every save does. Unless the server
// keeps its terrain, it keeps the content of one that a test has put there.
func (s *Server) rewriteLevel() error {
	dir := filepath.Join(s.config.Dir, "world")
	if _, err := os.Stat(dir); s.config.Dir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if level, err := os.ReadFile(filepath.Join(dir, "level.dat")); err == nil && s.generated == nil {
		return s.writeFile("world/level.dat", level)
	}
	return s.saveLevel(s.game)
}

// logFeedback logs a command's success. Only the console's is always logged.
func (s *Server) logFeedback(sender, feedback string) {
	switch {
	case sender == Console:
		s.LogSystemMessage(feedback)
	case s.game.QuietAdmins, sender == rconSender && s.config.QuietRCON:
	default:
		s.LogSystemMessage("[" + sender + ": " + feedback + "]")
	}
}
