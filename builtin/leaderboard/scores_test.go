package leaderboard_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/builtin/leaderboard"
	"github.com/gameserver/gameserver/framework/worldtest"
)

func TestOperatorsInEitherOrder(t *testing.T) {
	for settings, want := range map[[2]string]string{
		{"best", "descending"}: "1:ann=9 2:bob=6",
		{"best", "ascending"}:  "1:ann=2 2:bob=6",
		{"set", "descending"}:  "1:bob=6 2:ann=4",
		{"set", "ascending"}:   "1:ann=4 2:bob=6",
		{"add", "descending"}:  "1:ann=20 2:bob=6",
		{"add", "ascending"}:   "1:bob=6 2:ann=20",
	} {
		r := start(t, object{"operator": settings[0], "order": settings[1]})
		r.submit("bob", 6)
		for _, score := range []int64{5, 9, 2, 4} {
			r.submit("ann", score)
		}
		r.want(r.top(0), want)
	}
}

func TestTheEarlierScoreWinsATie(t *testing.T) {
	r := start(t, nil)
	r.submit("ann", 1)
	r.submit("zed", 5)
	r.restart()
	r.want(r.submit("bob", 5), "{bob 5 2 }")
	r.submit("ann", 5)
	r.want(r.submit("zed", 5), "{zed 5 1 }")
	r.want(r.top(0), "1:zed=5 2:bob=5 3:ann=5")
}

func TestASumThatOverflowsIsRefused(t *testing.T) {
	r := start(t, object{"operator": "add"})
	r.submit("ann", math.MaxInt64)
	r.submit("bob", math.MinInt64)
	r.wantCode(r.board, "submit", object{"user": "ann", "score": 1}, "overflow")
	r.wantCode(r.board, "submit", object{"user": "bob", "score": -1}, "overflow")
	r.wantCode(r.board, "submit", object{"user": "bob", "score": math.MinInt64}, "overflow")
	r.submit("ann", 0)
	r.restart()
	r.want(r.top(0), "1:ann=9223372036854775807 2:bob=-9223372036854775808")
	r.want(r.submit("bob", math.MaxInt64).Score, "-1")
}

func TestInfoStaysUntilItIsReplaced(t *testing.T) {
	r := start(t, nil)
	run(r, leaderboard.Submit, leaderboard.Score{User: "a/b", Score: 5, Info: "Ann"})
	r.want(r.submit("a/b", 6), "{a/b 6 1 Ann}")
	run(r, leaderboard.Submit, leaderboard.Score{User: "a/b", Score: 1, Info: "Annie"})
	r.want(r.top(0).Records, "[{a/b 6 1 Annie}]")
}

func TestPlayersReadButNeitherWriteNorGetTheTable(t *testing.T) {
	r := start(t, nil)
	r.fill(3)
	for _, player := range []worldtest.Party{r.board.Visitor("u2"), r.board.Join("u2")} {
		for _, command := range []string{"submit", "remove", "reset"} {
			r.wantCode(player, command, object{}, "forbidden")
		}
		page, err := worldtest.Run(player, leaderboard.Around, leaderboard.AroundQuery{Limit: 1})
		r.want(page, "2:u2=2")
		r.want(err, "<nil>")
	}
	r.want(len(worldtest.Rows[struct{}](r.board.Join("u1"), "leaderboard.records")), "0")
}

func TestBadInputIsRefusedAndChangesNothing(t *testing.T) {
	r := start(t, nil)
	r.submit("ann", 1)
	for command, inputs := range map[string][]object{
		"submit": {
			{"score": 1}, {"user": "bob"}, {"user": "bob", "score": 1.5}, {"user": strings.Repeat("x", 257), "score": 1},
			{"user": "bob", "score": 1, "info": strings.Repeat("x", 257)}, {"user": "bob", "score": 1, "at": "noon"},
		},
		"remove": {{}, {"user": "ann", "ago": -1}},
		"top":    {{"limit": -1}, {"after": "?"}, {"after": "AAAA"}, {"after": strings.Repeat("A", 36)}, {"ago": 4}},
		"around": {{}, {"user": "ann", "limit": -1}, {"user": "ann", "ago": math.MaxInt64}},
		"among":  {{"users": make([]string, 251)}},
	} {
		for _, input := range inputs {
			r.wantCode(r.board, command, input, "bad_input")
		}
	}
	r.want(r.top(0), "1:ann=1")
}

func TestAFullBoardStillTakesItsUsersScores(t *testing.T) {
	r := start(t, object{"max_records": 2})
	r.fill(2)
	r.wantCode(r.board, "submit", object{"user": "ann", "score": 1}, "board_full")
	r.want(r.submit("u2", 7).Rank, "1")
}

func TestRemovalAndErasureCloseTheGap(t *testing.T) {
	r := start(t, object{"rewards": []object{reward(1, 1, "gold")}})
	r.fill(3)
	r.submit("annabel", 9)
	run(r, leaderboard.Reset, struct{}{})
	r.board.Tick(5)
	r.fill(2)
	r.submit("annabel", 9)
	r.want(run(r, leaderboard.Remove, leaderboard.Removal{User: "u2", Ago: 1}), "{true}")
	r.want(run(r, leaderboard.Remove, leaderboard.Removal{User: "u3"}), "{false}")
	r.want(r.board.Erase("annabel"), "[]")
	r.submit("erased-"+strings.Repeat("0", 24), 9) // as a score that was in the mail arrives
	r.want(r.top(0), "1:u1=2 2:u2=1")
	r.want(r.top(1), "1:u1=3 2:u3=1")
}

func TestAroundAndAmong(t *testing.T) {
	r := start(t, nil)
	r.fill(6)
	for query, want := range map[leaderboard.AroundQuery]string{
		{User: "u1", Limit: 3}: "1:u1=6 2:u2=5 3:u3=4",
		{User: "u4", Limit: 3}: "3:u3=4 4:u4=3 5:u5=2",
		{User: "u4", Limit: 2}: "3:u3=4 4:u4=3",
		{User: "u6", Limit: 3}: "4:u4=3 5:u5=2 6:u6=1",
		{User: "u6"}:           "1:u1=6 2:u2=5 3:u3=4 4:u4=3 5:u5=2 6:u6=1",
		{User: "ann"}:          "",
	} {
		r.want(run(r, leaderboard.Around, query), want)
	}
	r.want(run(r, leaderboard.Among, leaderboard.AmongQuery{Users: []string{"u5", "ann", "u2", "", "u5"}}), "2:u2=5 5:u5=2")
	empty, _ := worldtest.Call[object](r.board, "leaderboard.around", object{"user": "ann"})
	r.want(empty, "map[records:[] total:6]")
}

func TestPagesGoOnFromTheirPlaceWhileScoresChange(t *testing.T) {
	r := start(t, nil)
	r.fill(6)
	first := run(r, leaderboard.Top, leaderboard.TopQuery{Limit: 2})
	r.submit("ann", 100)
	r.submit("bob", 100)
	run(r, leaderboard.Remove, leaderboard.Removal{User: "u2"})
	second := run(r, leaderboard.Top, leaderboard.TopQuery{Limit: 2, After: first.Next})
	r.want(second, "4:u3=4 5:u4=3")
	run(r, leaderboard.Reset, struct{}{})
	r.fill(1)
	last := run(r, leaderboard.Top, leaderboard.TopQuery{Limit: 2, After: second.Next})
	r.want(last, "6:u5=2 7:u6=1")
	r.want(last.Next, "")
}

func TestALimitIsCutTo1000(t *testing.T) {
	r := startWith(t, nil, false)
	r.fill(1001)
	page := run(r, leaderboard.Top, leaderboard.TopQuery{Limit: math.MaxInt})
	r.want([]int{len(r.top(0).Records), len(page.Records)}, "[50 1000]")
	r.want(run(r, leaderboard.Top, leaderboard.TopQuery{After: page.Next}), "1001:u1001=1")
}

func TestConfigMistakesAreNamed(t *testing.T) {
	for want, config := range map[string]object{
		"operator: expected best, set or add": {"operator": "max"},
		"order: expected":                     {"order": "up"},
		"is not a time zone":                  {"reset": "daily in Atlantis"},
		"grace: expected":                     {"grace": "-1s"},
		"keep: expected":                      {"keep": -1},
		"max_records: expected":               {"max_records": 0},
		"rewards: there may":                  {"rewards": make([]object, 101)},
		"rewards.1: needs the ranks":          {"rewards": []object{reward(1, 1, ""), reward(3, 2, "")}},
		"rewards.0: needs the full name":      {"rewards": []object{{"from": 1, "to": 1, "command": "give"}}},
	} {
		err := worldtest.Config{PluginConfigs: object{"leaderboard": config}}.Check(t, leaderboard.Plugin)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
