package plugin

import (
	"slices"
	"strings"
	"time"
)

// State is the plugin's /state.
type State struct {
	CapturedAt time.Time `json:"capturedAt,omitzero"`
	Login
	CombatLevel *int             `json:"combatLevel,omitzero"`
	AccountType string           `json:"accountType,omitzero"` // Examples are NORMAL, IRONMAN and GROUP_IRONMAN.
	Skills      map[string]Skill `json:"skills,omitzero"`      // The key is a name such as "Attack".
	Kudos       *int             `json:"kudos,omitzero"`
	QuestPoints *int             `json:"questPoints,omitzero"`
	Extra       Extra            `json:",embed"`
}

// Ironman reports whether the account is any kind of ironman.
func (s State) Ironman() bool { return strings.Contains(s.AccountType, "IRONMAN") }

// Experience is a character's total XP. It tells characters of one name apart,
// since the game gives no account id.
type Experience struct {
	XP     int64 `json:"xp"`
	Skills int   `json:"skills"` // It counts the skills added up, and is 0 if the total is unknown.
}

// RollbackXP is the most that a character loses when the game rolls back.
const RollbackXP = 25_000

// Experience adds up the skills that were read in full.
func (s State) Experience() (total Experience) {
	for _, skill := range s.Skills {
		if skill.Level == 1 || skill.Level > 1 && skill.XP > 0 {
			total.XP, total.Skills = total.XP+skill.XP, total.Skills+1
		}
	}
	return total
}

// Skill is one skill of a State.
type Skill struct {
	Level int   `json:"level"` // It does not include boosts.
	XP    int64 `json:"xp"`
	Extra Extra `json:",embed"`
}

// The states of a quest.
const (
	QuestFinished   = "FINISHED"
	QuestInProgress = "IN_PROGRESS"
	QuestNotStarted = "NOT_STARTED"
)

// Quests is the plugin's /quests.
type Quests struct {
	CapturedAt time.Time         `json:"capturedAt,omitzero"`
	Quests     map[string]string `json:"quests"` // It has each state by name. A missing quest is unknown.
	Summary    QuestSummary      `json:"summary"`
	Extra      Extra             `json:",embed"`
}

// QuestSummary counts quests by state.
type QuestSummary struct {
	Finished   int   `json:"finished"`
	InProgress int   `json:"inProgress"`
	NotStarted int   `json:"notStarted"`
	Extra      Extra `json:",embed"`
}

// Kills is the plugin's /kc.
type Kills struct {
	CapturedAt time.Time `json:"capturedAt,omitzero"`
	Bosses     []Boss    `json:"bosses"`
	Uncounted  []string  `json:"uncounted,omitzero"` // Waygate adds this list of bosses whose count cannot be read.
	Extra      Extra     `json:",embed"`
}

// Boss is one kill count. Kills is nil where the plugin cannot read it.
type Boss struct {
	Name  string `json:"name"`
	Kills *int64 `json:"kills,omitzero"`
	Extra Extra  `json:",embed"`
}

// CombatTasks is the plugin's /combat-achievements.
type CombatTasks struct {
	CapturedAt     time.Time    `json:"capturedAt,omitzero"`
	Tiers          []CombatTier `json:"tiers"`
	TotalTasks     int          `json:"totalTasks"`
	TotalCompleted int          `json:"totalCompleted"`
	Extra          Extra        `json:",embed"`
}

// CombatTier is one tier of combat achievements.
type CombatTier struct {
	Tier           string       `json:"tier"`
	TasksCompleted int          `json:"tasksCompleted"`
	TaskCount      int          `json:"taskCount"`
	TasksReturned  *int         `json:"tasksReturned,omitzero"`
	Tasks          []CombatTask `json:"tasks"`
	Extra          Extra        `json:",embed"`
}

// CombatTask is one combat achievement.
type CombatTask struct {
	Name      string `json:"name"`
	Completed bool   `json:"completed"`
	Extra     Extra  `json:",embed"`
}

// CollectionLog is the plugin's /collection-log.
type CollectionLog struct {
	CapturedAt time.Time                     `json:"capturedAt,omitzero"`
	Catalog    map[string]map[string]LogPage `json:"catalog"` // The keys are the tab and then the page.
	Extra      Extra                         `json:",embed"`
}

// LogPage is one page of the collection log.
type LogPage struct {
	ItemsReturned        *int      `json:"itemsReturned,omitzero"`
	ViewedThisSession    bool      `json:"viewedThisSession,omitzero"`
	ObtainedInViewedPage *int      `json:"obtainedInViewedPage,omitzero"`
	ObservedAt           time.Time `json:"observedAt,omitzero"` // Waygate adds this field.
	Items                []LogItem `json:"items"`
	Extra                Extra     `json:",embed"`
}

// Unopened returns the page as it reads before the player has opened it.
func (p LogPage) Unopened() LogPage {
	p.ViewedThisSession, p.ObtainedInViewedPage = false, nil
	p.Items = slices.Clone(p.Items)
	for i := range p.Items {
		p.Items[i].Obtained, p.Items[i].Qty = nil, 0
	}
	return p
}

// LogItem is one item of a page. Obtained is nil until the page has been opened.
type LogItem struct {
	ID       int    `json:"id"`
	Name     string `json:"name,omitzero"`
	Obtained *bool  `json:"obtained,omitzero"`
	Qty      int64  `json:"qty,omitzero"`
	Extra    Extra  `json:",embed"`
}
