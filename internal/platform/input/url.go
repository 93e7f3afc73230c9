package input

import (
	"fmt"
	"net/url"
	"strings"
)

// Endpoint reads a setting that must be an http or https address. The error leaves out the value, which may hold a
// secret.
func Endpoint(flag, value string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(value))
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, fmt.Errorf("%s must be an address that starts with https:// or http://", flag)
	}
	return address, nil
}
