package gameserver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gameserver/gameserver/internal/config/yamlconf"
)

const (
	masked = "********"

	advisedJWTSecretBytes = 32 // RFC 7518, section 3.2
	advisedSecretBytes    = 16
)

// maskedJSON returns the effective config, indented, with every secret masked.
func (c Config) maskedJSON() ([]byte, error) {
	c, err := c.resolved()
	if err != nil {
		return nil, err
	}
	// A literal's plugin config may hold any Go value; show what the plugin gets.
	for _, kind := range c.Kinds {
		for i, plugin := range kind.Plugins {
			if plugin.Config == nil {
				continue
			}
			if kind.Plugins[i].Config, err = plugin.plainConfig(); err != nil {
				return nil, fmt.Errorf("config of plugin %s: %w", plugin.Name, err)
			}
		}
	}
	return yamlconf.JSON(c, durationWords(), c.mask)
}

func (p PluginConfig) plainConfig() (config map[string]any, err error) {
	data, err := p.configJSON()
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&config)
	return config, err
}

// mask returns what may be shown of the value at a path.
func (c Config) mask(at configPath, value any) any {
	switch {
	case at.Under("auth", "jwt_secret"),
		at.Under("admin", "tokens", "*", "token"),
		at.Under("webhooks", "*", "*", "secrets"),
		at.Under("kinds", "*", "plugins", "*", "env"):
		return masked
	case at.Under("store", "redis"):
		return maskURL(c.Store.Redis, false, func(parameter string) bool { return strings.Contains(parameter, "password") })
	case at.Under("webhooks", "outbound", "*", "url"):
		// Many services put the credential in the path or the query.
		return maskURL(fmt.Sprint(value), c.fromEnv(at), func(string) bool { return true })
	case at.Under("kinds", "*", "plugins", "*", "config"), at.Under("kinds", "*", "plugins", "*", "command"):
		if c.fromEnv(c.byPluginName(at)) {
			return masked
		}
	}
	return value
}

func (c Config) fromEnv(at configPath) bool { return len(c.doc.Variables(at)) > 0 }

// byPluginName rewrites kinds.K.plugins[i]... to name the plugin, since a
// program may have changed the list after loading it.
func (c Config) byPluginName(at configPath) configPath {
	at = slices.Clone(at)
	i, _ := strconv.Atoi(at[3])
	at[3] = c.Kinds[at[1]].Plugins[i].Name
	return at
}

func maskURL(text string, maskPath bool, secretParameter func(name string) bool) string {
	u, err := url.Parse(text)
	if err != nil {
		return masked
	}
	if _, ok := u.User.Password(); ok {
		u.User = url.UserPassword(u.User.Username(), masked)
	} else if u.User != nil {
		u.User = url.User(masked)
	}
	if maskPath && len(u.Path) > 1 {
		u.Path = "/" + masked
	}
	query := u.Query()
	for name := range query {
		if secretParameter(strings.ToLower(name)) {
			query.Set(name, masked)
		}
	}
	u.RawQuery, u.Fragment = query.Encode(), ""
	return strings.ReplaceAll(u.String(), url.QueryEscape(masked), masked)
}

// checkExposure refuses to listen beyond loopback on a generated secret. Call
// it once flags have changed the addresses, and before generating any.
func (c Config) checkExposure() error {
	c = c.withDefaults()
	report := c.doc.NewReport()
	if c.Auth.JWTSecret == "" && !isLoopback(c.Listen) {
		report.Addf(configPath{"listen"}, "refusing to listen on %s, beyond loopback, with a generated secret: set auth.jwt_secret", c.Listen)
	}
	if c.Admin.Listen != "" && len(c.Admin.Tokens) == 0 && !isLoopback(c.Admin.Listen) {
		report.Addf(configPath{"admin", "listen"}, "refusing to listen on %s, beyond loopback, with a generated token: set admin.tokens", c.Admin.Listen)
	}
	return report.Err()
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// warnings lists what is allowed but unwise. Call it before generating secrets.
func (c Config) warnings() []string {
	c = c.withDefaults()
	var warnings []string
	short := func(what, secret string, advised int) {
		if secret != "" && len(secret) < advised {
			warnings = append(warnings, fmt.Sprintf("%s is short enough to guess; use at least %d random bytes", what, advised))
		}
	}
	short("auth.jwt_secret", c.Auth.JWTSecret, advisedJWTSecretBytes)
	for _, token := range c.Admin.Tokens {
		short(fmt.Sprintf("admin token %q", token.Name), token.Token, advisedSecretBytes)
	}
	for _, hook := range c.Webhooks.Inbound {
		for _, secret := range hook.Secrets {
			short(fmt.Sprintf("a secret of inbound webhook %q", hook.Name), secret, advisedSecretBytes)
		}
	}
	for _, hook := range c.Webhooks.Outbound {
		for _, secret := range hook.Secrets {
			short(fmt.Sprintf("a secret of outbound webhook %q", hook.Name), secret, advisedSecretBytes)
		}
	}
	if c.Auth.JWTSecret == "" && !*c.Auth.Guests {
		warnings = append(warnings, "auth.guests is off and auth.jwt_secret is not set, so no player can get a token")
	}
	return slices.Compact(warnings)
}
