package dialogue

import (
	"cmp"

	"github.com/gameserver/gameserver/framework"
)

func (d *dialogue) countOpened(p *player) error {
	if p.Open >= d.config.MaxFlows {
		return framework.Errorf("too_many_flows", "a player may have %d flows open: close or park one", d.config.MaxFlows)
	}
	p.Open++
	return nil
}

func (d *dialogue) close(p *player, in Closing) (Flow, error) {
	if err := checkName("flow", in.Flow); err != nil {
		return Flow{}, err
	}
	table, count := d.flows, &p.Open
	if in.Parked {
		table, count = d.parked, &p.Parked
	}
	if table.Delete(p.key(in.Flow)) {
		*count--
	}
	return Flow{in.Flow}, nil
}

// park only moves the row, which already holds a capture.
func (d *dialogue) park(p *player, in Flow) (Flow, error) {
	key := p.key(in.Flow)
	row, err := d.openRow(p, in.Flow)
	if err == nil {
		err = checkMayShelve(p, row)
	}
	switch {
	case err != nil:
		return Flow{}, err
	case d.parked.Has(key):
		return Flow{}, framework.Errorf("name_taken", "a flow named %q is parked already: resume or close it first", in.Flow)
	case p.Parked >= d.config.MaxParked:
		return Flow{}, framework.Errorf("too_many_flows", "a player may have %d flows parked: resume or close one", d.config.MaxParked)
	}
	d.flows.Delete(key)
	d.parked.SetOwned(key, p.user, row)
	p.Open--
	p.Parked++
	return in, nil
}

// resume uses the parked flow up: a copy would let a player repeat its game events.
func (d *dialogue) resume(p *player, in Resumption) (Flow, error) {
	name := cmp.Or(in.As, in.Flow)
	if err := cmp.Or(checkName("flow", in.Flow), checkName("as", name)); err != nil {
		return Flow{}, err
	}
	row, ok := d.parked.Get(p.key(in.Flow))
	switch {
	case !ok:
		return Flow{}, framework.Errorf("not_found", "no flow named %q is parked", in.Flow)
	case d.flows.Has(p.key(name)):
		return Flow{}, framework.Errorf("name_taken", "a flow named %q is open: close it, or resume as another name", name)
	}
	if err := cmp.Or(checkMayShelve(p, row), d.countOpened(p)); err != nil {
		return Flow{}, err
	}
	row.Flow = name
	d.parked.Delete(p.key(in.Flow))
	d.flows.SetOwned(p.key(name), p.user, row)
	p.Parked--
	return Flow{name}, nil
}
