package config

import "net/netip"

// ProxyNetworks gives the trusted proxies of a config that has been checked.
func (c Effective) ProxyNetworks() (networks []netip.Prefix) {
	for _, text := range c.TrustedProxies {
		networks = append(networks, parseNetwork(text))
	}
	return networks
}

// parseNetwork takes an address for a network of one. Anything else gives a prefix that is not valid.
func parseNetwork(text string) netip.Prefix {
	network, _ := netip.ParsePrefix(text)
	if address, err := netip.ParseAddr(text); err == nil {
		network = netip.PrefixFrom(address, address.BitLen())
	}
	if network.Addr().Is4In6() {
		return netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-96)
	}
	return network
}

// networkText is a [textRule]'s pattern.
type networkText struct{}

func (networkText) MatchString(text string) bool { return parseNetwork(text).IsValid() }
