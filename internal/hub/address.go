package hub

import (
	"cmp"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/config"
)

var (
	hostPattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)
	// innerNetwork matches the names of interfaces that lead only to this machine's containers and virtual machines.
	innerNetwork = regexp.MustCompile(`^(docker|br-|veth|virbr|lxcbr|lxdbr|incusbr|cni|flannel|podman|vmnet|vboxnet|bridge1|vEthernet \((WSL|Default)|VMware|VirtualBox)`)
)

func isHostName(name string) bool { return len(name) <= 253 && hostPattern.MatchString(name) }

// publicAddr is the parsed WAYGATE_HUB_PUBLIC_ADDR, the address that goes in logins. Either part may be empty.
type publicAddr struct{ host, port string }

func parsePublicAddr(setting string) (publicAddr, error) {
	if setting = strings.TrimSpace(setting); setting == "" {
		return publicAddr{}, nil
	}
	invalid := config.Invalid("WAYGATE_HUB_PUBLIC_ADDR", setting, "use the host or host:port that other machines reach, such as homelab.lan:8772")
	host, port, err := net.SplitHostPort(setting)
	if err != nil {
		host = strings.Trim(setting, "[]")
	} else if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return publicAddr{}, invalid
	}
	ip, err := netip.ParseAddr(host)
	if err != nil && !isHostName(host) || ip.IsUnspecified() || ip.Zone() != "" {
		return publicAddr{}, invalid
	}
	return publicAddr{host, port}, nil
}

// resolve returns the host and port for a login, and takes any that the setting leaves out from the
// listener. It caches nothing, since a machine's address can change.
func (p publicAddr) resolve(listener *net.TCPAddr) (host, port string) {
	port = cmp.Or(p.port, strconv.Itoa(listener.Port))
	if p.host != "" {
		return p.host, port
	}
	if !listener.IP.IsUnspecified() {
		return listener.IP.String(), port
	}
	if found := ownAddresses(); len(found) > 0 {
		return likeliest(found).ip.String(), port
	}
	name, _ := os.Hostname() // Without a host name, only this machine can connect.
	if !isHostName(name) {
		name = "localhost"
	}
	return name, port
}

// ownAddress is an IPv4 address of one of this machine's interfaces.
type ownAddress struct {
	net.Interface
	ip net.IP
}

func ownAddresses() (found []ownAddress) {
	interfaces, _ := net.Interfaces() // On an error, the caller falls back on the host name.
	for _, device := range interfaces {
		if device.Flags&net.FlagUp == 0 || device.Flags&net.FlagLoopback != 0 {
			continue
		}
		addrs, _ := device.Addrs()
		for _, addr := range addrs {
			if network, ok := addr.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
				found = append(found, ownAddress{device, network.IP})
			}
		}
	}
	return found
}

// likeliest returns the address that another machine most likely reaches.
func likeliest(found []ownAddress) ownAddress {
	return slices.MinFunc(found, func(a, b ownAddress) int { return cmp.Compare(a.rank(), b.rank()) })
}

func (a ownAddress) rank() int {
	const lan, public, vpn, unusable = 0, 1, 2, 3
	switch {
	case innerNetwork.MatchString(a.Name) || a.Flags&net.FlagRunning == 0:
		return unusable
	case a.Flags&net.FlagPointToPoint != 0:
		return vpn
	case a.ip.IsPrivate():
		return lan
	default:
		return public
	}
}
