listen: 127.0.0.1:7400
admin:
  listen: 127.0.0.1:7401
kinds:
  demo:
    tick_rate: 30
    plugins:
      - name: motion
        config:
          jump_speed: 8.6
          precision: 0.01
          bounds: {min_x: -26, max_x: 26, min_z: -26, max_z: 26}
          # All in view of each other, with a clear path ahead.
          spawns: [{x: -1.2}, {x: -2.4}, {x: -3.6}, {x: -4.8}, {x: -1.8, z: 1.5}, {x: -3, z: 1.5}, {x: -4.2, z: 1.5},
                   {x: -1.8, z: -1.5}, {x: -3, z: -1.5}, {x: -4.2, z: -1.5}]
          boxes:
            # Steps up to the lighthouse's terrace, each a jump above the last.
            - {x: -10, y: 0.4, z: 1, width: 2.5, height: 0.8, depth: 2.5}
            - {x: -11.5, y: 0.8, z: 4.5, width: 2.5, height: 1.6, depth: 2.5}
            - {x: -12.5, y: 1.2, z: 8, width: 2.5, height: 2.4, depth: 2.5}
            - {x: -13, y: 1.5, z: 14, width: 7, height: 3, depth: 7}
            # The page draws the highest box as the lighthouse.
            - {x: -13, y: 5.25, z: 15, width: 2, height: 4.5, depth: 2}
            # Crates.
            - {x: 4, y: 0.6, z: 14, width: 2.4, height: 1.2, depth: 2.4}
            - {x: 7, y: 1.1, z: 15, width: 2.2, height: 2.2, depth: 2.2}
            - {x: 14, y: 0.5, z: 5, width: 2, depth: 5}
            - {x: 16, y: 0.7, z: -12, width: 3, height: 1.4, depth: 3}
            - {x: -12, y: 0.5, z: -14, width: 6, depth: 2}
      - name: objectsim
        config: {width: 9, height: 9, radius: 0.4, min_speed: 1, max_speed: 3, precision: 0.01, on_leave: remove}
      - {name: dialogue, config: {bundle: keeper.patterc, client_scenes: [lighthouse]}}
      - {name: island, config: {view_radius: &view_radius 18}}
      - name: visibility
        config:
          radius: *view_radius
          margin: 1
          tables: [{name: motion.bodies}, {name: objectsim.objects, swap_yz: true}]
      - {name: relay, config: {chat: {max_length: 200}}}
      - {name: save}
