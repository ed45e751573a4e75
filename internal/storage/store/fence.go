package store

// fence is the stored state of a fence; the zero value is a free one.
type fence struct {
	Token, Holder string
	Seq           uint64
}

// transaction is exclusive access to an embedded store. The rules below are
// those that the Lua scripts apply inside Redis. They write nothing before
// they return a *FencedError, so transactions can be shared.
type transaction interface {
	fence(name string) fence
	setFence(name string, f fence) error
	write(w Write) error
}

func (f fence) refusal(name string) error {
	return &FencedError{Fence: name, Holder: f.Holder, Free: f.Token == ""}
}

func (c Claim) apply(tx transaction) error {
	if c.Lease.Fence != "" && tx.fence(c.Lease.Fence).Token != c.Lease.Token {
		return ErrLeaseLost
	}
	f := tx.fence(c.Fence)
	if f.Token == c.Token {
		return nil
	}
	if f.Token != "" && f.Holder != c.Holder && !c.Steal && f.Token != c.Replaces {
		return &FencedError{Fence: c.Fence, Holder: f.Holder, Token: f.Token}
	}
	return tx.setFence(c.Fence, fence{Token: c.Token, Holder: c.Holder})
}

func (b *Batch) apply(tx transaction) error {
	for i, guard := range b.Guards {
		f := tx.fence(guard.Fence)
		if f.Token != guard.Token {
			return f.refusal(guard.Fence)
		}
		if i == 0 && b.Seq != 0 && b.Seq <= f.Seq {
			return nil
		}
		if i == 0 && b.Seq > f.Seq+1 {
			return &FencedError{Fence: guard.Fence, Holder: f.Holder, Behind: true}
		}
	}
	for _, w := range b.Writes {
		if err := tx.write(w); err != nil {
			return err
		}
	}
	if b.Seq != 0 {
		f := tx.fence(b.Guards[0].Fence)
		f.Seq = b.Seq
		if err := tx.setFence(b.Guards[0].Fence, f); err != nil {
			return err
		}
	}
	for _, name := range b.Release {
		if err := tx.setFence(name, fence{}); err != nil {
			return err
		}
	}
	return nil
}
