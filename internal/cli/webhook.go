package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/server/webhook"
	"github.com/gameserver/gameserver/internal/suggest"
	"github.com/gameserver/gameserver/internal/userfile"
)

const (
	webhookSecretVariable = "GAMESERVER_WEBHOOK_SECRET"
	maxShownReply         = 1 << 20
)

type sendFlags struct {
	config, url, scheme, secret, id, body, file string
	headers                                     []string
	timeout                                     time.Duration
	// idFromBody is whether the config's endpoint has id_from.
	idFromBody bool
}

func webhookCommand() *cobra.Command {
	var f sendFlags
	send := &cobra.Command{
		Use:   "send {--config FILE NAME | --url URL --secret SECRET}",
		Short: "Sign and post a delivery, and print the answer",
		Example: `  gameserver webhook send --config gameserver.yaml shop --body '{"coins": 5}'
  gameserver webhook send --url http://127.0.0.1:7400/v1/webhooks/ci --scheme github --secret "$SECRET" < push.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.send,
	}
	flags := send.Flags()
	flags.StringVar(&f.config, "config", "", "take the address, scheme and secret of the inbound webhook NAME from this `file`")
	flags.StringVar(&f.url, "url", "", "the endpoint's whole `URL`, also in place of the config's address")
	flags.StringVar(&f.scheme, "scheme", "standard", "standard, agent, github or stripe")
	flags.StringVar(&f.secret, "secret", "", "the signing secret; by default $"+webhookSecretVariable)
	flags.StringVar(&f.id, "id", "", "the webhook-id or X-GitHub-Delivery, to repeat a delivery; by default a new one")
	flags.StringArrayVar(&f.headers, "header", nil, "one more header, as `'Name: value'`; may be repeated")
	flags.StringVar(&f.body, "body", "", "the body, as `JSON`; by default standard input")
	flags.StringVar(&f.file, "file", "", "read the body from this `file`; - is standard input")
	flags.DurationVar(&f.timeout, "timeout", 30*time.Second, "how long to wait for the answer")
	send.MarkFlagsOneRequired("config", "url")
	send.MarkFlagsMutuallyExclusive("config", "scheme")
	send.MarkFlagsMutuallyExclusive("config", "secret")
	send.MarkFlagsMutuallyExclusive("body", "file")

	cmd := &cobra.Command{Use: "webhook", Short: "Try out webhooks"}
	cmd.AddCommand(send)
	return cmd
}

func (f *sendFlags) send(cmd *cobra.Command, args []string) error {
	if f.config != "" {
		if err := f.fillFromConfig(strings.Join(args, "")); err != nil {
			return err
		}
	} else if len(args) > 0 {
		return errors.New("a webhook's name needs --config")
	} else if f.secret = cmp.Or(f.secret, os.Getenv(webhookSecretVariable)); f.secret == "" {
		return errors.New("give the secret with --secret or in $" + webhookSecretVariable)
	}
	scheme := webhook.Scheme(strings.ToLower(f.scheme))
	key, err := scheme.Key(f.secret)
	if err != nil {
		return err
	}
	if f.id != "" && (f.idFromBody || scheme != webhook.Standard && scheme != webhook.GitHub) {
		return errors.New("--id would have no effect: this endpoint takes a delivery's id from its body")
	}
	header := http.Header{}
	for _, line := range f.headers {
		name, value, found := strings.Cut(line, ":")
		if !found || name == "" || strings.Contains(name, " ") {
			return fmt.Errorf("--header %q must be written 'Name: value'", line)
		}
		header.Add(name, strings.TrimSpace(value))
	}
	body, err := f.readBody(cmd)
	if err != nil {
		return fmt.Errorf("read the body: %w", err)
	}
	return f.post(cmd, webhook.Signer{Scheme: scheme, Keys: [][]byte{key}}, header, body)
}

func (f *sendFlags) fillFromConfig(name string) error {
	loaded, err := config.Load(f.config)
	if err != nil {
		return err
	}
	cfg := config.WithDefaults(loaded)
	var names []string
	for _, hook := range cfg.Webhooks.Inbound {
		if names = append(names, hook.Name); hook.Name != name {
			continue
		}
		f.scheme, f.secret, f.idFromBody = hook.Scheme, hook.Secrets[0], len(hook.IDFrom) > 0
		if f.url == "" {
			f.url, err = localURL(cfg, webhook.Path+name)
		}
		return err
	}
	if name == "" && len(names) > 0 {
		return fmt.Errorf("name one of the inbound webhooks: %s", strings.Join(names, ", "))
	}
	return fmt.Errorf("%s has no inbound webhook %q%s", f.config, name, suggest.Hint(name, names))
}

// localURL is where the server's own machine reaches a path of the player listener.
func localURL(c config.Effective, path string) (string, error) {
	host, port, _ := net.SplitHostPort(c.Listen) // the config was checked
	if port == "0" {
		return "", errors.New("the config leaves the port to chance; give the endpoint with --url")
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	if c.TLS.Cert != "" {
		return "https://" + net.JoinHostPort(host, port) + path, nil
	}
	return "http://" + net.JoinHostPort(host, port) + path, nil
}

const maxSentBody = 64 << 20

func (f *sendFlags) readBody(cmd *cobra.Command) ([]byte, error) {
	switch {
	case cmd.Flags().Changed("body"):
		return []byte(f.body), nil
	case f.file != "" && f.file != "-":
		return userfile.Read(f.file, maxSentBody)
	default:
		return userfile.ReadAll("the body", cmd.InOrStdin(), maxSentBody)
	}
}

func (f *sendFlags) post(cmd *cobra.Command, signer webhook.Signer, header http.Header, body []byte) error {
	ctx, cancel := context.WithTimeout(cmd.Context(), f.timeout)
	defer cancel()
	client := webhook.NewClient()
	defer client.CloseIdleConnections()
	response, err := signer.Post(ctx, client, f.url, cmp.Or(f.id, webhook.NewID(time.Now())), header, body)
	if err != nil {
		return fmt.Errorf("post the delivery: %w", err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxShownReply))
	fmt.Fprintf(cmd.OutOrStdout(), "%s\n%s\n", response.Status, bytes.TrimSpace(reply))
	if response.Header.Get(webhook.RepeatHeader) == "true" {
		fmt.Fprintln(cmd.ErrOrStderr(), "This is a repeat: nothing ran, and the answer is that of the first delivery with this id.")
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the endpoint answered %s", response.Status)
	} else if err != nil {
		return fmt.Errorf("read the answer: %w", err)
	}
	return nil
}
