package item

import "github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"

// SignLines returns the lines on the sides of a sign that are not blank. Both are empty for any
// other block entity.
func SignLines(sign nbt.Compound) (front, back []string) {
	for line := range sign.Get("front_text").Get("messages").Items() {
		front = appendLine(front, line)
	}
	for line := range sign.Get("back_text").Get("messages").Items() {
		back = appendLine(back, line)
	}
	for _, name := range []string{"Text1", "Text2", "Text3", "Text4"} { // A sign has one side up to 1.19.
		if line := sign.Get(name); line.Exists() && line.Text() != "null" { // In 1.8 a blank line is the text "null".
			front = appendLine(front, line)
		}
	}
	return front, back
}

func appendLine(lines []string, line nbt.Value) []string {
	if text := PlainText(line); text != "" {
		return append(lines, text)
	}
	return lines
}
