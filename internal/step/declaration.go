package step

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/schema"
)

// Declaration is what a plugin has and needs. Table, command and event names
// are whole: "bank.purses".
type Declaration struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// A [Write] names a table by its index in Tables followed by Reads.
	Tables []Table `json:"tables,omitempty"`
	Reads  []Read  `json:"reads,omitempty"`
	// Controls lists the tables whose rows this plugin shows and hides.
	Controls []string `json:"controls,omitempty"`
	// Positions names the kind's table that has a [Place] for each player, by user. DefaultPositions
	// counts only if no plugin gives Positions. Those that count must agree.
	Positions        string    `json:"positions,omitempty"`
	DefaultPositions string    `json:"default_positions,omitempty"`
	Commands         []Command `json:"commands,omitempty"`
	// Needs lists commands that the kind must have.
	Needs      []string `json:"needs,omitempty"`
	Subscribes []string `json:"subscribes,omitempty"`
	// Mails lists commands that some kind of the profile group must take as mail.
	Mails []string `json:"mails,omitempty"`
	// MailsTo lists commands that worlds of some kind must take as mail.
	MailsTo []MailRoute `json:"mails_to,omitempty"`
	// Publishes, unless empty, lists the plugin's events for outbound webhooks.
	Publishes []string `json:"publishes,omitempty"`
	// Sends describes, for bindings, events that go to players. It need not have them all.
	Sends []SentEvent `json:"sends,omitempty"`
	// Ticks, Inputs, Admits and Erases ask for the items of those names.
	Ticks  bool        `json:"ticks,omitempty"`
	Inputs bool        `json:"inputs,omitempty"`
	Admits bool        `json:"admits,omitempty"`
	Erases bool        `json:"erases,omitempty"`
	Save   *SavePolicy `json:"save,omitempty"`

	// Config describes the plugin's config for operators. It may be absent.
	Config *ConfigSchema `json:"config,omitempty"`
	// Files has, by path, the SHA-256 in hex of each file that the plugin read to set up.
	Files map[string]string `json:"files,omitempty"`
}

// SentEvent is an event that goes to players. With no Data, that is any JSON.
type SentEvent struct {
	Name string       `json:"name"`
	Data *schema.Type `json:"data,omitempty"`
}

// MailRoute is a command in the worlds of a kind.
type MailRoute struct {
	Kind    string `json:"kind"`
	Command string `json:"command"`
}

// ConfigSchema is a JSON Schema, and the values that a config need not give.
type ConfigSchema struct {
	Schema   json.RawMessage `json:"schema,omitempty"`
	Defaults json.RawMessage `json:"defaults,omitempty"`
}

// Table declares a table that the plugin writes.
type Table struct {
	Name     string        `json:"name"`
	Schema   schema.Schema `json:"fields"`
	Audience Audience      `json:"audience,omitempty"`
	Keep     Keep          `json:"keep,omitempty"`
	Role     Role          `json:"role,omitempty"`
	Version  int           `json:"version"`
	// BackTo, if set, is the lowest version to which the plugin can take rows back.
	BackTo int `json:"back_to,omitempty"`
	// StoredAs, if set, is the name under which its rows are stored.
	StoredAs string `json:"stored_as,omitempty"`
	// Durable makes each of a table's jobs wait until its row is stored.
	Durable bool `json:"durable,omitempty"`
}

// Audience is which players are sent a table's rows.
type Audience string

// The audiences.
const (
	// UnlessOwned is [OwnerOnly] for a row with an owner, and [Everyone] for any other.
	UnlessOwned Audience = ""
	Everyone    Audience = "everyone"
	Shown       Audience = "shown"
	OwnerOnly   Audience = "owner"
	Nobody      Audience = "nobody"
)

// Keep is where a table is saved. Empty is nowhere.
type Keep string

// The places.
const (
	WithWorld   Keep = "world"
	WithProfile Keep = "profile"
)

// Role is what the host does with a table's rows besides holding them.
// Timers and jobs are rows so that they roll back, save and survive a crash as
// rows do.
type Role string

// The roles.
const (
	// Timers rows start with an int field: the world time, in nanoseconds, at
	// which the host sends a [Timer] item for the row.
	Timers Role = "timers"
	// Alarms rows are as Timers rows, but their time is real, in Unix milliseconds.
	Alarms Role = "alarms"
	// Jobs rows are each run by [Plugin.RunJob], and answered by a [JobDone] item.
	Jobs Role = "jobs"
)

// Read declares another plugin's table and the fields wanted from it.
type Read struct {
	Table  string        `json:"table"`
	Schema schema.Schema `json:"fields"`
}

// Caller is a set of the parties that can call a command.
type Caller uint8

// The callers.
const (
	ByPlayer Caller = 1 << iota
	ByAdmin
	ByWebhook
	ByPlugin
	ByVisitor
	// BySequel is the host, as it gives a [Sequel] the result that it waits for.
	BySequel
)

// IsPlayer reports whether the caller is a player, with a seat or without.
func (c Caller) IsPlayer() bool { return c == ByPlayer || c == ByVisitor }

// Names lists the callers in the set.
func (c Caller) Names() []string {
	var names []string
	for i, name := range []string{"player", "admin", "webhook", "plugin", "visitor", "sequel"} {
		if c&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Command declares a command.
type Command struct {
	Name    string `json:"name"`
	Callers Caller `json:"callers"`
	Durable bool   `json:"durable,omitempty"`
	// Input is a JSON Schema for operators to read. It may be absent.
	Input json.RawMessage `json:"input,omitempty"`
	// Takes and Gives describe its input and its result for bindings. Nil is any JSON.
	Takes *schema.Type `json:"takes,omitempty"`
	Gives *schema.Type `json:"gives,omitempty"`
}

// DefaultAutosave is the delay of a kind that has saved tables and no policy.
const DefaultAutosave = 3 * time.Second

// SavePolicy says when and what the host saves.
type SavePolicy struct {
	// Auto is the delay from the first unsaved change to a save; 0 is never.
	Auto         time.Duration `json:"auto,omitempty"`
	SkipWorld    bool          `json:"skip_world,omitempty"`
	SkipProfiles bool          `json:"skip_profiles,omitempty"`
}

// Limits on what a plugin declares and does.
const (
	MaxTables    = 256
	MaxKeyBytes  = 1024
	MaxRows      = 10_000_000 // per table
	MaxGrants    = 4096       // per row
	MaxEffects   = 1 << 16    // events, messages and calls in one outbox
	MaxForwards  = 32         // of one command, counting its sequels
	MaxDataBytes = 32 << 20   // one event, message, input or result
)

// HostName is the plugin name under which the host takes requests.
const HostName = "host"

// HostPositions stands, in a [Read], for the kind's table of [Declaration.Positions].
const HostPositions = "host.positions"

var localName = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)

// CheckName checks that a table, command or event name belongs to plugin.
func CheckName(plugin, name string) error {
	local, ok := strings.CutPrefix(name, plugin+".")
	if !ok {
		return fmt.Errorf("the name %q must start with %q", name, plugin+".")
	}
	if len(name) > 128 || !localName.MatchString(local) {
		return fmt.Errorf("the name %q must be at most 128 letters, digits, '_', '-' and '.'", name)
	}
	return nil
}

// Validate checks a declaration by itself. It may come from another process.
func (d *Declaration) Validate() error {
	if !localName.MatchString(d.Name) || strings.Contains(d.Name, ".") {
		return fmt.Errorf("the plugin's name %q must be letters, digits, '_' and '-'", d.Name)
	}
	if len(d.Tables)+len(d.Reads) > MaxTables {
		return fmt.Errorf("a plugin has at most %d tables, timers and jobs", MaxTables)
	}
	var errs []error
	seen := map[string]bool{}
	check := func(what, name string, err error) {
		if err == nil {
			err = CheckName(d.Name, name)
		}
		if err == nil && seen[what+name] {
			err = errors.New("it is declared twice")
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s %s: %w", what, name, err))
		}
		seen[what+name] = true
	}
	for i := range d.Tables {
		check("table", d.Tables[i].Name, d.Tables[i].validate())
	}
	for _, c := range d.Commands {
		check("command", c.Name, c.validate())
	}
	for _, event := range d.Sends {
		check("sent event", event.Name, event.Data.ValidateMessage())
	}
	for _, event := range d.Publishes {
		check("event", event, nil)
	}
	for _, r := range d.Reads {
		if err := r.Schema.Validate(); err != nil {
			errs = append(errs, fmt.Errorf("reading %s: %w", r.Table, err))
		}
	}
	if d.Save != nil && d.Save.Auto < 0 {
		errs = append(errs, errors.New("the autosave delay is negative"))
	}
	return errors.Join(errs...)
}

func (c *Command) validate() error {
	if len(c.Callers.Names()) == 0 {
		return errors.New("nobody may call it")
	}
	if err := c.Takes.ValidateMessage(); err != nil {
		return fmt.Errorf("takes: %w", err)
	}
	if err := c.Gives.ValidateMessage(); err != nil {
		return fmt.Errorf("gives: %w", err)
	}
	return nil
}

func (t *Table) validate() error {
	switch {
	case !slices.Contains([]Audience{UnlessOwned, Everyone, Shown, OwnerOnly, Nobody}, t.Audience):
		return fmt.Errorf("unknown audience %q", t.Audience)
	case t.Keep != "" && t.Keep != WithWorld && t.Keep != WithProfile:
		return fmt.Errorf("unknown place to keep it: %q", t.Keep)
	case t.Role != "" && t.Keep == WithProfile:
		return fmt.Errorf("%s cannot be kept in a profile", t.Role)
	case (t.Role == Timers || t.Role == Alarms) && (len(t.Schema) == 0 || t.Schema[0].Kind != schema.Int):
		return errors.New("a timer's first field must be an int")
	case t.StoredAs != "" && (t.Keep == "" || !localName.MatchString(t.StoredAs) || strings.HasPrefix(t.StoredAs, HostName+".")):
		return fmt.Errorf("it cannot be stored as %q: that takes a saved table, and a plugin's table's name", t.StoredAs)
	case t.Role == Sounds && t.Audience != UnlessOwned:
		return errors.New("sounds go to those who hear them, so it can have no audience")
	case t.Version < 1:
		return errors.New("versions start at 1")
	case t.BackTo < 0 || t.BackTo >= t.Version:
		return errors.New("back_to must be an earlier version")
	}
	if err := t.Schema.Validate(); err != nil {
		return err
	}
	return t.validateRole()
}
