package gamelog

import (
	"slices"
	"strings"
)

// A death message has no marker. It is the victim's display name and then one of these phrases,
// which cover the English messages of every release from 1.8 to 26.1. They were worked out from
// the language files in PrismarineJS's minecraft-data.
var (
	// finalPhrases end the message, or are followed by "while" and whom the victim fought or fled.
	finalPhrases = []string{
		"blew up", "burned to death", "died", "died from dehydration", "discovered floor was lava", "discovered the floor was lava",
		"drowned", "experienced kinetic energy", "fell from a high place", "fell off a ladder", "fell off scaffolding",
		"fell off some twisting vines", "fell off some vines", "fell off some weeping vines", "fell out of the water",
		"fell out of the world", "fell while climbing", "froze to death", "hit the ground too hard", "left the confines of this world",
		"starved to death", "suffocated in a wall", "tried to swim in lava", "walked into a cactus", "walked into fire",
		"was burned to a crisp", "was burnt to a crisp", "was doomed to fall", "was impaled on a stalagmite", "was killed",
		"was obliterated by a sonically-charged shriek", "was poked to death by a sweet berry bush", "was pricked to death",
		"was roasted in dragon breath", "was roasted in dragon's breath", "was skewered by a falling stalactite",
		"was squished too much", "was struck by lightning", "was stung to death", "went off with a bang", "went up in flames", "withered away",
	}
	// killerPhrases are followed by the killer or the weapon.
	killerPhrases = []string{
		"didn't want to live in the same world as", "died because of", "fell too far and was finished by", "got finished off by",
		"tried to swim in lava to escape", "walked into danger zone due to", "walked into the danger zone due to", "was blown up by",
		"was doomed to fall by", "was fireballed by", "was frozen to death by", "was impaled by", "was killed by", "was killed trying to hurt",
		"was pummeled by", "was roasted in dragon breath by", "was roasted in dragon's breath by", "was shot by", "was slain by",
		"was smashed by", "was speared by", "was squashed by", "was stung to death by", "went off with a bang due to a firework fired from",
	}
	builtInDeaths = newDeathPhrases()
)

// deathPhrases holds phrases by their first word. A phrase that ends in a space is followed by a
// name, and any other ends the message.
type deathPhrases map[string][]string

func newDeathPhrases() deathPhrases {
	phrases := deathPhrases{}
	for _, phrase := range finalPhrases {
		phrases.add(phrase, phrase+" while ", phrase+" whilst ")
	}
	for _, phrase := range killerPhrases {
		phrases.add(phrase + " ")
	}
	return phrases
}

func (d deathPhrases) add(phrases ...string) {
	for _, phrase := range phrases {
		word, _, _ := strings.Cut(phrase, " ")
		d[word] = append(d[word], phrase)
	}
}

// match reports whether text, which follows a name, is the rest of a death message.
func (d deathPhrases) match(text string) bool {
	word, _, _ := strings.Cut(text, " ")
	return slices.ContainsFunc(d[word], func(phrase string) bool {
		return text == phrase || strings.HasSuffix(phrase, " ") && strings.HasPrefix(text, phrase)
	})
}

// WithDeaths returns a parser that also knows the death messages of a language file, which
// maps keys such as death.attack.lava to templates. A later release may have new ones.
func (p Parser) WithDeaths(language map[string]string) Parser {
	var phrases []string
	for key, template := range language {
		rest, startsWithVictim := strings.CutPrefix(template, "%1$s ")
		phrase, _, _ := strings.Cut(rest, "%")
		if strings.HasPrefix(key, "death.") && startsWithVictim && phrase != "" && !builtInDeaths.match(phrase) {
			phrases = append(phrases, phrase)
		}
	}
	// The phrases are sorted, so that the parser's Fingerprint does not depend on the map's order.
	slices.Sort(phrases)
	p.deaths = deathPhrases{}
	p.deaths.add(phrases...)
	return p
}

// readDeath reads a death message. The victim is what stands before the first phrase, because
// players choose the names of mobs and items, which come after it.
func (p Parser) readDeath(message string) (Entry, bool) {
	for at := range len(message) {
		if message[at] == ' ' && (builtInDeaths.match(message[at+1:]) || p.deaths.match(message[at+1:])) {
			return Entry{Death, message[:at], message}, true
		}
	}
	return Entry{}, false
}
