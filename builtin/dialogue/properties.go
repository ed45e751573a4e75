package dialogue

import (
	"github.com/gameserver/gameserver/builtin/dialogue/patter"
	"github.com/gameserver/gameserver/framework"
)

func (d *dialogue) get(c framework.Call, in Ref) (Property, error) {
	out := Property{Ref: in.Ref, Flow: in.Flow}
	read := func(get func(ref string) (any, error)) (err error) {
		if out.Value, err = get(in.Ref); err != nil {
			return withCode(err)
		}
		return nil
	}
	p, err := d.holder(c, in)
	switch {
	case err != nil:
	case p == nil:
		err = read(d.engine.Get)
	default:
		err = d.withFlow(p, in.Flow, func(flow *patter.Flow, _ *flowRow) error { return read(flow.Get) })
	}
	return out, err
}

func (d *dialogue) set(c framework.Call, in Property) (struct{}, error) {
	p, err := d.holder(c, Ref{Ref: in.Ref, Flow: in.Flow})
	switch {
	case err != nil:
	case p == nil:
		err = d.transact(func() error { return d.engine.Set(in.Ref, in.Value) })
	default:
		err = d.change(p, in.Flow, func(flow *patter.Flow, _ *flowRow) error { return flow.Set(in.Ref, in.Value) })
	}
	return struct{}{}, err
}

// holder is the player through whose flow a property is reached, if it names one.
func (d *dialogue) holder(c framework.Call, in Ref) (p *player, err error) {
	switch {
	case in.Ref == "" || in.Ref == "@":
		err = framework.Errorf("bad_input", `input.ref: expected a property, such as "@gold"`)
	case in.Flow != "":
		p, err = d.caller(c)
	case d.live[d.story.fullRef(in.Ref)].isPersonal():
		err = framework.Errorf("bad_input", "%s is read from a player's row, so it can only be reached through a flow", in.Ref)
	}
	return p, err
}
