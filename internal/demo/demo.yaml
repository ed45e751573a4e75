listen: 127.0.0.1:7400
admin:
  listen: 127.0.0.1:7401
kinds:
  demo:
    plugins:
      - {name: motion}
      - {name: objectsim}
      - {name: visibility}
      - {name: relay}
      - {name: save}
