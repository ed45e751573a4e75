// Package samples plays the demo and the sample games, with Chromium and behind nginx.
package samples

import (
	"fmt"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit/browsertest"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

var programs servertest.Programs

func TestMain(m *testing.M) {
	defer programs.Remove()
	m.Run()
}

// pagesClient is a promise of another client of a page's first player.
const pagesClient = `import(new URL("v1/client/index.js", location)).then(async ({ Client }) => {
	const client = new Client(".");
	await client.signIn();
	return client;
})`

// expectFitBothWays turns the phone on its side and back, and takes a picture each way.
func expectFitBothWays(tab *browsertest.Tab, picture string) {
	for _, size := range [][2]int64{{720, 390}, {390, 720}} {
		tab.Phone(size[0], size[1])
		tab.ExpectApart("body > :not(canvas)")
		tab.Screenshot(fmt.Sprint(picture, size[0]))
	}
}
