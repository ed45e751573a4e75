// Package samples plays the demo and the sample games, with Chromium and behind nginx.
package samples

import (
	"testing"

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
