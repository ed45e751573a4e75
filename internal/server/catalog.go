package server

import (
	"context"

	"github.com/gameserver/gameserver/internal/storage/catalog"
	"github.com/gameserver/gameserver/internal/world"
)

// guardStoredData refuses a start, and has the fleet refuse any reload, that would leave stored data behind.
func (s *Server) guardStoredData(ctx context.Context, kinds []*world.Kind) error {
	var program []catalog.Kind
	for _, k := range kinds {
		program = append(program, catalog.Kind{Name: k.Name, Group: k.ProfileGroup, Plan: k.Plan()})
	}
	opened, err := catalog.Open(ctx, s.archive, program, s.config.Store.LeaveBehind, s.log)
	if err == nil {
		s.fleet.Guard = opened.Replan
	}
	return err
}
