// A plugin that uses all of voice. Run as a program, it serves itself.
import * as f from "../index.js";

const Told = f.event("lab.told", f.t.text);

export const lab = f.plugin({
  name: "lab",
  setup(w) {
    const sounds = f.newSounds(w, "sounds", (user, { interruptedBy, failed }) => {
      Told.sendTo(w, failed ? "failed" : interruptedBy ? `interrupted by ${interruptedBy}` : "finished", user);
    });
    const ears = f.newEars(w, "ears", {
      text: (user, text) => sounds.play(user, { text: `you said ${text}`, to: [user], interruptible: true }),
      failed: (user) => Told.sendTo(w, "not heard", user),
      unclear: (user) => Told.sendTo(w, "unclear", user),
    });
    const [hearing, recorder] = [f.newHearing(w, "hearing"), f.newRecorder(w, "recorder")];
    f.newVoices(w, "voices");
    const places = f.newTable(w, "places", f.t.struct({ x: f.t.f64, y: f.t.f64, z: f.t.f64 }));
    f.usePositions(w, "places");
    w.onJoin(({ user }) => {
      ears.listen(user);
      hearing.set(user, { channel: "all" });
      recorder.record(user);
    });
    f.handleAction(w, f.command("pause"), ({ user }) => recorder.pause(user));
    f.handleAction(w, f.command("ring", f.t.text), ({ user }, key) => sounds.play(key, { clip: "bell", to: [user], at: { x: 1, y: 0, z: 0 } }));
    f.handleAction(w, f.command("stand", f.t.f64), ({ user }, x) => void places.set(user, { x, y: 0, z: 0 }));
    f.handleAction(w, f.command("cry"), () => sounds.play("cry", { text: "hear ye", at: { x: 0, y: 0, z: 0 }, range: 5, loop: true }));
  },
});

if (f.isChild()) f.serve(lab);
