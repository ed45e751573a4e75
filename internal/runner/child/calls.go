package child

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/gameserver/gameserver/internal/runner/pluginpb"
	"github.com/gameserver/gameserver/internal/step"
)

const (
	// maxSpares bounds the children that each run one interrupted call.
	maxSpares = 8
	// migrationTimeout bounds the migration of one batch of rows.
	migrationTimeout = time.Minute
)

// errFatalCall is the end of a call that killed a child which ran nothing else.
var errFatalCall = errors.New("it crashed the plugin")

// Migrate implements [step.Plugin].
func (p *Process) Migrate(ctx context.Context, table string, from int, rows []json.RawMessage) ([]json.RawMessage, error) {
	if now := p.Status(); now.State == Failed {
		return nil, fmt.Errorf("the plugin has failed: %s", now.LastError)
	}
	ctx, cancel := context.WithTimeout(ctx, migrationTimeout)
	defer cancel()
	request := &pluginpb.MigrateRequest{Table: table, From: uint32(from), Rows: recast[[]byte](rows)}
	var response *pluginpb.MigrateResponse
	err := p.call(ctx, proto.Size(request), func(ctx context.Context, rpc pluginpb.PluginClient) (err error) {
		response, err = rpc.Migrate(ctx, request)
		return err
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("the migration from version %d: %w", from, err)
	case response.Error != "":
		return nil, errors.New(response.Error)
	}
	return recast[json.RawMessage](response.Rows), nil
}

// RunJob implements [step.Plugin].
func (p *Process) RunJob(ctx context.Context, table string, row json.RawMessage) (json.RawMessage, error) {
	var response *pluginpb.JobResponse
	err := p.call(ctx, len(row), func(ctx context.Context, rpc pluginpb.PluginClient) (err error) {
		response, err = rpc.RunJob(ctx, &pluginpb.JobRequest{Table: table, Row: row})
		return err
	})
	if err == nil && response.Error == nil && (len(response.Value) > step.MaxDataBytes || len(response.Value) > 0 && !json.Valid(response.Value)) {
		return nil, step.Errorf(step.CodePluginFailed, "the result of job %s is not JSON of at most %d MiB", table, step.MaxDataBytes>>20)
	}
	switch {
	case errors.Is(err, errFatalCall), status.Code(err) == codes.Unimplemented:
		p.options.Logger.Error("job crashed", "job", table, "error", err)
		return nil, step.Errorf(step.CodePluginFailed, "job %s crashed", table)
	case status.Code(err) == codes.DeadlineExceeded:
		// In process, a job that runs out of time ends with its context's error.
		return nil, step.Errorf(step.CodeRejected, "%v", context.DeadlineExceeded)
	case err != nil:
		return nil, err
	case response.Error != nil:
		return nil, decodeError(response.Error)
	}
	return response.Value, nil
}

type callFunc func(context.Context, pluginpb.PluginClient) error

// call runs a job or a migration beside the steps. If the child dies meanwhile,
// the call is repeated in a child of its own, which shows whether it was the
// cause and does no further harm to the worlds.
func (p *Process) call(ctx context.Context, size int, do callFunc) error {
	s, err := p.awaitStream(ctx)
	if err != nil {
		return err
	}
	s.countCall(1, size)
	defer s.countCall(-1, -size)
	if err := do(ctx, s.rpc); !isCutOff(err) {
		return err
	}
	select {
	case <-s.settled:
		return p.callAlone(ctx, do)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Process) awaitStream(ctx context.Context) (*stream, error) {
	for {
		now := p.phase.Load()
		if now.stream != nil {
			return now.stream, nil
		}
		select {
		case <-now.over:
		case <-p.lifetime.Done():
			return nil, errClosed
		case <-ctx.Done():
			return nil, fmt.Errorf("the plugin is not running (%s): %w", now.LastError, ctx.Err())
		}
	}
}

func (s *stream) countCall(calls, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls, s.callBytes = s.calls+calls, s.callBytes+size
}

func (p *Process) callAlone(ctx context.Context, do callFunc) error {
	if p.lifetime.Err() != nil {
		return errClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.lifetime, cancel)()
	select {
	case p.spares <- struct{}{}:
		defer func() { <-p.spares }()
	case <-ctx.Done():
		return ctx.Err()
	}
	c, err := connect(ctx, &p.options)
	if err != nil {
		return err
	}
	defer c.close()
	if c.declared != p.declared {
		return errChanged
	}
	if err = do(ctx, c.rpc); isCutOff(err) && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", errFatalCall, c.explain(err))
	}
	return err
}
