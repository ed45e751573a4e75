auth: {guests: true}
kinds:
  hill:
    plugins:
      - {name: hill, command: [node, hill.js], config: {points_per_tick: 1}}
