package admin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gameserver/gameserver/internal/erasure/mention"
	"github.com/gameserver/gameserver/internal/history"
	"github.com/gameserver/gameserver/internal/refusal"
	"github.com/gameserver/gameserver/internal/server/accounts"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/voice/tapes"
	"github.com/gameserver/gameserver/internal/world/post"
)

// exportTimeout is long, as an export reads every stored world.
const exportTimeout = time.Hour

type ownedRows struct {
	Kind string        `json:"kind"`
	Name string        `json:"name"`
	Slot string        `json:"slot,omitempty" doc:"Absent for the rows of a running world, which include those that are not saved, and for a reserved seat"`
	Rows []archive.Row `json:"rows"`
}

// userRows is what a user owns in one node's running worlds.
type userRows struct {
	Worlds []ownedRows `json:"worlds"`
	Missed []string    `json:"missed"`
}

type exportedRecording struct {
	tapes.Info
	Download string `json:"download" doc:"The path that gives it as Ogg Opus, to a GET with a write token"`
}

type userExport struct {
	accounts.Account
	ExportedAt      time.Time           `json:"exported_at"`
	Ban             *ban                `json:"ban,omitempty" doc:"Also one that has ended, while it is stored"`
	VoiceMute       *ban                `json:"voice_mute,omitempty" doc:"An operator's, also one that has ended, while it is stored"`
	VoiceRecordings []exportedRecording `json:"voice_recordings" doc:"Those on every node, oldest first"`
	Profiles        []userProfile       `json:"profiles"`
	Mail            []userLetter        `json:"mail"`
	WorldMail       []worldLetter       `json:"world_mail" doc:"The letters to worlds that name them, without the inputs and refusals, which may be about others too"`
	Tickets         []json.RawMessage   `json:"tickets" doc:"The transfers that they have not yet followed"`
	History         []history.Entry     `json:"history"`
	Worlds          []ownedRows         `json:"worlds" doc:"The rows that they own, in each running world and stored slot"`
	Missed          []string            `json:"missed" doc:"What could not be read, and why. The export is whole if this is empty"`
}

// A userExporter fills in an export, a part at a time.
type userExporter struct {
	usersAPI
	file   userExport
	user   string
	groups []string
}

func (us usersAPI) export(ctx context.Context, in *userInput) (_ userExport, err error) {
	e := userExporter{usersAPI: us, user: in.User, file: userExport{
		ExportedAt: time.Now().UTC(), Profiles: []userProfile{}, WorldMail: []worldLetter{}, Tickets: []json.RawMessage{}, Worlds: []ownedRows{}, Missed: []string{},
	}}
	if e.groups, err = us.groups(ctx); err != nil {
		return e.file, err
	}
	// Running worlds come before stored ones, so that one which stops meanwhile is in one or the other.
	for _, part := range []func(context.Context) error{
		e.addAccount, e.addBan, e.addVoiceMute, e.addVoiceRecordings, e.addProfiles, e.addMail, e.addWorldMail, e.addTickets, e.addHistory, e.addRunning, e.addStored,
	} {
		if err := e.unlessDamaged(part(ctx)); err != nil {
			return e.file, err
		}
	}
	return e.file, nil
}

func (e *userExporter) miss(format string, args ...any) {
	e.file.Missed = append(e.file.Missed, e.secrets.Text(fmt.Sprintf(format, args...)))
}

// unlessDamaged notes damage, which does not stop an export, and returns any other error.
func (e *userExporter) unlessDamaged(err error) error {
	if is[*archive.DamagedError](err) {
		e.miss("%v", err)
		return nil
	}
	return err
}

func (e *userExporter) addAccount(ctx context.Context) (err error) {
	e.file.Account, err = e.accounts.Account(ctx, e.user)
	return err
}

func (e *userExporter) addBan(ctx context.Context) error {
	_, err := e.bans.stored.Get(ctx, e.user, &e.file.Ban)
	return err
}

func (e *userExporter) addVoiceMute(ctx context.Context) error {
	_, err := e.voice.mutes.stored.Get(ctx, e.user, &e.file.VoiceMute)
	return err
}

func (e *userExporter) addVoiceRecordings(ctx context.Context) error {
	found, missed, err := e.voice.gather(ctx, voiceRecordingsInput{User: e.user})
	e.file.VoiceRecordings = make([]exportedRecording, len(found))
	for i, info := range found {
		e.file.VoiceRecordings[i] = exportedRecording{info, "/v1/users/" + userInQuery + "/voice/recordings/" + url.PathEscape(info.ID) + "?user=" + url.QueryEscape(e.user)}
	}
	for _, why := range missed {
		e.miss("%s", why)
	}
	return err
}

// addProfiles has them saved first, so that their idempotency keys and mail agree with their rows.
func (e *userExporter) addProfiles(ctx context.Context) error {
	for _, group := range e.groups {
		id := archive.ProfileID{Group: group, User: e.user}
		if !(profilesAPI{nodes: e.nodes}).saveHolder(ctx, id) {
			e.miss("a world that may hold newer rows of profile %s could not be saved", id)
		}
		rows, err := e.archive.ReadProfile(ctx, id)
		if err := e.unlessDamaged(err); err != nil {
			return err
		} else if len(rows) > 0 {
			e.file.Profiles = append(e.file.Profiles, userProfile{Group: group, Rows: rows})
		}
	}
	return nil
}

func (e *userExporter) addMail(ctx context.Context) error {
	letters, err := e.letters(ctx, e.groups, e.user, "", 0)
	e.file.Mail = orEmpty(letters)
	for _, l := range letters {
		if l.Error != nil && l.Command == "" {
			e.miss("their mail in profile group %s: %s", l.Group, l.Error.Message)
		}
	}
	return err
}

func (e *userExporter) addWorldMail(ctx context.Context) error {
	user := mention.Of(e.user)
	for _, name := range []string{post.RefusedWorldMail, post.WorldMail} {
		for page, err := range e.archive.Collection(name).Pages(ctx, archive.Page{Limit: post.PageSize, Tolerant: true}) {
			if err != nil {
				return err
			}
			for _, entry := range page {
				if unreadable := decodeListed(entry, new(json.RawMessage)); unreadable != nil {
					e.miss("collection %s: %s", name, unreadable.Message)
				} else if erased := (post.Entry{Queue: name, ID: entry.ID, Body: entry.Body}).Erase(user); !bytes.Equal(erased.Body, entry.Body) {
					letter := describeWorldLetter(name, entry, e.secrets)
					letter.Input, letter.Error = nil, nil
					e.file.WorldMail = append(e.file.WorldMail, letter)
				}
			}
		}
	}
	return nil
}

func (e *userExporter) addTickets(ctx context.Context) error {
	tickets, err := e.archive.Collection(post.Travellers).List(ctx, archive.Page{Prefix: post.TicketsOf(e.user), Tolerant: true})
	for _, ticket := range tickets {
		if unreadable := decodeListed(ticket, new(json.RawMessage)); unreadable != nil {
			e.miss("collection %s: %s", post.Travellers, unreadable.Message)
		} else {
			e.file.Tickets = append(e.file.Tickets, ticket.Body)
		}
	}
	return err
}

func (e *userExporter) addHistory(ctx context.Context) error {
	entries, err := e.history(ctx, e.user, "", 0)
	e.file.History = orEmpty(entries)
	return err
}

func (e *userExporter) addRunning(ctx context.Context) error {
	for _, reply := range e.nodes.ownedRows(ctx, e.user) {
		if reply.Err != nil {
			e.miss("node %s did not answer: %v", reply.Node.Address, reply.Err)
		}
		e.file.Worlds, e.file.Missed = append(e.file.Worlds, reply.Value.Worlds...), append(e.file.Missed, reply.Value.Missed...)
	}
	slices.SortFunc(e.file.Worlds, func(a, b ownedRows) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return nil
}

func (us usersAPI) ownedRowsHere(ctx context.Context, user string) (owned userRows, _ error) {
	worlds := us.host.Worlds()
	rows, errs := make([][]archive.Row, len(worlds)), make([]error, len(worlds))
	askWorlds(ctx, worlds, func(ctx context.Context, i int) { rows[i], errs[i] = worlds[i].RowsOf(ctx, user) })
	for i, w := range worlds {
		if errs[i] != nil && !errors.Is(errs[i], refusal.ErrStopped) {
			owned.Missed = append(owned.Missed, fmt.Sprintf("world %s did not answer", w.ID))
		} else if len(rows[i]) > 0 {
			owned.Worlds = append(owned.Worlds, ownedRows{Kind: w.ID.Kind, Name: w.ID.Name, Rows: rows[i]})
		}
	}
	return owned, nil
}

func (e *userExporter) addStored(ctx context.Context) error {
	for id, err := range e.archive.AllWorlds(ctx, "") {
		if err == nil {
			err = e.unlessDamaged(e.addBooking(ctx, id))
		}
		if err == nil {
			err = e.addSlots(ctx, id)
		}
		if err := e.unlessDamaged(err); err != nil {
			return err
		}
	}
	return nil
}

// addBooking finds their reserved seat or their transfer, which are stored beside the world's keys.
func (e *userExporter) addBooking(ctx context.Context, id archive.WorldID) error {
	ledger, err := e.archive.ReadLedger(ctx, id)
	if rows := slices.DeleteFunc(ledger, func(row archive.Row) bool { return row.Owner != e.user }); len(rows) > 0 {
		e.file.Worlds = append(e.file.Worlds, ownedRows{Kind: id.Kind, Name: id.Name, Rows: rows})
	}
	return err
}

// addSlots leaves out a previous copy that has the same rows as its slot.
func (e *userExporter) addSlots(ctx context.Context, id archive.WorldID) error {
	slots, err := e.archive.Copies(ctx, id)
	owned := map[string][]archive.Row{}
	for _, slot := range slots {
		save, err := e.archive.ReadSlot(ctx, id, slot)
		if err := e.unlessDamaged(err); err != nil {
			return err
		} else if save == nil {
			continue
		}
		rows := slices.Clone(slices.DeleteFunc(save.Rows, func(row archive.Row) bool { return row.Owner != e.user })) // to let go of the rest
		if len(rows) > 0 && !slices.EqualFunc(rows, owned[strings.TrimSuffix(slot, archive.Previous)], archive.Row.Equal) {
			owned[slot], e.file.Worlds = rows, append(e.file.Worlds, ownedRows{id.Kind, id.Name, slot, rows})
		}
	}
	return err
}
