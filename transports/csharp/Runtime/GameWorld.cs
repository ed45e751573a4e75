using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using Gameserver.Internal;

namespace Gameserver
{
    public enum WorldState { Connecting, Connected, Reconnecting, Closed }

    /// <summary>A player's place in a world, kept through reconnects and transfers. <see cref="GameClient"/> makes one.</summary>
    public sealed class GameWorld
    {
        const byte BaselineFrame = 1, DiffFrame = 2, JsonFrame = (byte)'{';
        const double FirstBackoff = 0.05, MaxBackoff = 0.5;
        // A connection that ends sooner counts as a failure, so a server that takes and drops a player is not hammered.
        const double StableSeconds = 1;
        // How long the game has to look at a command's failure before it is logged.
        const double UnseenSeconds = 1;

        readonly GameClient client;
        readonly Credential credential;
        readonly JsonValue joinData;
        readonly GameTask<GameWorld> joining = new GameTask<GameWorld>();
        readonly Commands commands;
        readonly Dialer dialer;
        readonly Dictionary<object, ITableView> tables = new Dictionary<object, ITableView>();
        readonly ByteReader reader = new ByteReader();
        readonly Listeners<Action<WorldState, GameException>> stateChanged;
        readonly Listeners<Action<string, JsonValue>> eventReceived;
        readonly Listeners<Action<GameException>> error;
        readonly Listeners<Action<WorldAddress>> transferred;
        readonly Listeners<Action> updated;

        // What came with the join waits for the next Poll, so that a coroutine too has had its turn to listen.
        List<Action> early = new List<Action>();
        List<string> schemaMisfits = new List<string>();
        Connection connection;
        (WorldAddress Address, string Epoch) history;
        double retryAt;
        int failures;
        // The last connection was refused for its token, so this one has a new token, and the last word.
        bool renewed;
        // Is set from the end of a connection to a node that had gone silent, until the next has joined.
        bool hasty;

        internal GameWorld(GameClient client, WorldAddress address, Credential credential, JsonValue data)
        {
            (this.client, Address, this.credential) = (client, address, credential);
            joinData = data == null ? null : JsonValue.Parse(data.ToString());
            commands = new Commands(Loop);
            dialer = new Dialer(Loop, () => client.Routes.OpenSocket(Address));
            Input = new InputSender(Loop);
            Stepper = new Stepper(this);
            stateChanged = new Listeners<Action<WorldState, GameException>>(Loop);
            eventReceived = new Listeners<Action<string, JsonValue>>(Loop);
            error = new Listeners<Action<GameException>>(Loop);
            transferred = new Listeners<Action<WorldAddress>>(Loop);
            updated = new Listeners<Action>(Loop);
        }

        /// <summary>The exception says why a connection ended, and is null after Leave or Close.</summary>
        public event Action<WorldState, GameException> StateChanged { add => stateChanged.Add(value); remove => stateChanged.Remove(value); }

        /// <summary>Raised for every event of a plugin or the server, with its name and data.</summary>
        public event Action<string, JsonValue> EventReceived { add => eventReceived.Add(value); remove => eventReceived.Remove(value); }

        /// <summary>Raised for errors that leave the connection open. With no handler they go to the client's Log.</summary>
        public event Action<GameException> Error { add => error.Add(value); remove => error.Remove(value); }

        /// <summary>Raised when the server moves the player. This object and its tables go on in the new world.</summary>
        public event Action<WorldAddress> Transferred { add => transferred.Add(value); remove => transferred.Remove(value); }

        /// <summary>Raised after the tables' events of each update.</summary>
        public event Action Updated { add => updated.Add(value); remove => updated.Remove(value); }

        public WorldAddress Address { get; private set; }

        /// <summary>This player's user id.</summary>
        public string User { get; private set; }

        public WorldState State { get; private set; }

        /// <summary>In ticks per second.</summary>
        public double TickRate { get; private set; }

        /// <summary>The tick of the latest update.</summary>
        public ulong Tick => Mirror.Tick;

        /// <summary>Changes whenever the world's history restarts.</summary>
        public string Epoch => Mirror.Epoch;

        /// <summary>The revision of the world that the tables show. It grows within an epoch.</summary>
        public ulong Revision => Mirror.Revision;

        /// <summary>Whether the tables stand still because an update was missed, and the client has asked for all of them again.</summary>
        public bool IsResyncing { get; private set; }

        /// <summary>What the bindings expect and the server lacks, a line for each.</summary>
        public IReadOnlyList<string> Misfits { get; private set; } = Array.Empty<string>();

        internal GameLoop Loop => client.Loop;

        internal Mirror Mirror { get; } = new Mirror();

        internal InputSender Input { get; }

        internal Stepper Stepper { get; }

        /// <summary>Changes with a transfer and with a new epoch.</summary>
        internal int History { get; private set; }

        /// <summary>Names the last match that the player has joined from this party.</summary>
        internal string Followed { get; set; }

        bool IsFreshlyJoined => early != null && joining.IsCompleted;

        /// <summary>Gives a live table, which is empty if the world has none of that name.</summary>
        public Table<TRow> Table<TRow>(TableBinding<TRow> table) => (Table<TRow>)(tables.TryGetValue(table, out ITableView view) ? view : Open(table, table));

        /// <summary>Gives a live table with no binding. Each change of its rows allocates.</summary>
        public Table<JsonValue> Table(string name) => (Table<JsonValue>)(tables.TryGetValue(name, out ITableView view) ? view : Open(name, new TableBinding<JsonValue>(name, Codecs.Json)));

        /// <summary>Sets the controls, which are copied and stay in force until the next call. Calling it on every frame is fine.</summary>
        public void SetInput(Controls controls) => Input.Set(controls ?? throw new ArgumentNullException(nameof(controls)));

        /// <summary>Lets go of every control, and keeps the aim. Call it when the game is paused.</summary>
        public void ReleaseInput() => Input.Release();

        /// <summary>Runs a command. When it ends, the tables show its effect.</summary>
        /// <param name="name">Such as "relay.chat".</param>
        /// <param name="input">The default is an empty object.</param>
        /// <param name="key">An idempotency key: the command is repeated after a reconnect, and takes effect once.</param>
        /// <param name="timeout">How many seconds to wait for the result.</param>
        public GameTask<JsonValue> Command(string name, JsonValue input = null, string key = null, double timeout = Commands.DefaultTimeout) =>
            Watched(name, commands.Call(name, input ?? new JsonValue(), null, key, timeout));

        /// <summary>Runs a command whose handler takes bytes. They travel as they are.</summary>
        public GameTask<JsonValue> Command(string name, byte[] input, string key = null, double timeout = Commands.DefaultTimeout) =>
            Watched(name, commands.Call(name, null, (byte[])input?.Clone() ?? Array.Empty<byte>(), key, timeout));

        /// <summary>Runs a command of the bindings. When it ends, the tables show its effect. With a key, it is repeated after a reconnect and takes effect once.</summary>
        public GameTask<TResult> Command<TInput, TResult>(CommandBinding<TInput, TResult> command, TInput input, string key = null, double timeout = Commands.DefaultTimeout)
        {
            async GameTask<TResult> Decoded(GameTask<JsonValue> call) => command.Result.FromJson(await call);
            return Watched(command.Name, Decoded(ReferenceEquals(command.Input, Codecs.Bytes)
                ? Command(command.Name, input as byte[], key, timeout)
                : Command(command.Name, command.Input.ToJson(input), key, timeout)));
        }

        /// <summary>Runs a command of the bindings that has no input.</summary>
        public GameTask<TResult> Command<TResult>(CommandBinding<Nothing, TResult> command, string key = null, double timeout = Commands.DefaultTimeout) =>
            Command(command, default(Nothing), key, timeout);

        /// <summary>Calls a handler for each event of the bindings, until the result is disposed of.</summary>
        public IDisposable On<TData>(EventBinding<TData> sort, Action<TData> handler)
        {
            Action<string, JsonValue> filter = (name, data) =>
            {
                if (name == sort.Name) handler(sort.Data.FromJson(data));
            };
            EventReceived += filter;
            return new Subscription(() => EventReceived -= filter);
        }

        /// <summary>Calls a handler for each event of a name, until the result is disposed of.</summary>
        public IDisposable On(string name, Action<JsonValue> handler) => On(new EventBinding<JsonValue>(name, Codecs.Json), handler);

        /// <summary>Leaves at once, with no reconnect grace. It ends when the server has been told, if it can be.</summary>
        public async GameTask Leave()
        {
            Connection last = connection;
            last?.Send(new JsonValue { ["t"] = "leave" });
            Close();
            while (last != null && !last.IsClosed) await Loop.Delay(0);
        }

        /// <summary>Drops the connection for good. The player stays a member for the reconnect grace.</summary>
        public void Close() => Close(null);

        internal GameTask<GameWorld> Join(CancellationToken cancel)
        {
            CancellationTokenRegistration watch = cancel.Register(() => Loop.Post(() =>
            {
                if (joining.IsCompleted) return;
                joining.Finish(new OperationCanceledException(cancel));
                _ = Leave();
            }));
            joining.Then(watch.Dispose);
            Loop.Polled.Add(Poll);
            _ = Connect();
            return joining;
        }

        internal void Warn(GameException warning) => Deliver(() => Loop.Post(() =>
        {
            if (error.IsEmpty) client.Log?.Invoke($"{warning.Code}: {warning.Message}");
            else error.Emit(warning, (handler, it) => handler(it));
        }));

        // A game often sends a command and does not await it. Its refusal must still show.
        GameTask<T> Watched<T>(string command, GameTask<T> task)
        {
            void LogIfUnseen()
            {
                if (task.UnseenFailure is GameException unseen) client.Log?.Invoke($"{command} failed with {unseen.Code}: {unseen.Message}");
            }
            task.Then(() =>
            {
                if (task.UnseenFailure != null) Loop.Delay(UnseenSeconds).Then(LogIfUnseen);
            });
            return task;
        }

        ITableView Open<TRow>(object id, TableBinding<TRow> binding)
        {
            ITableView view = tables[id] = new Table<TRow>(this, binding);
            Mirror.Open(view);
            ReportMisfits();
            return view;
        }

        void Poll()
        {
            if (IsFreshlyJoined) ReleaseEarly();
            credential.KeepFresh();
            if (connection == null && Loop.Now() >= retryAt) _ = Connect();
            Connection current = connection;
            while (current != null && current == connection && !IsFreshlyJoined && current.TryReceive(out ArraySegment<byte> frame)) Receive(frame);
            GameException failure = connection?.Check();
            if (failure != null) Lose(failure);
            commands.Expire();
            Input.Poll();
        }

        async GameTask Connect()
        {
            Connection attempt = connection = new Connection(Loop, dialer);
            try
            {
                attempt.Token = await credential.Token();
                if (attempt != connection) return;
                var join = new JsonValue { ["t"] = "join", ["token"] = attempt.Token };
                attempt.Open(join.With("data", joinData).With("schema", client.Schema?.Kind(Address.Kind)["hash"]), hasty);
            }
            catch (Exception cause)
            {
                if (attempt == connection) Lose(cause as GameException ?? GameException.Disconnected($"cannot connect: {cause.Message}", cause));
            }
        }

        void Receive(ArraySegment<byte> frame)
        {
            try
            {
                switch (reader.Over(frame).Byte())
                {
                    case JsonFrame:
                        var parser = new JsonParser(System.Text.Encoding.UTF8.GetString(frame.Array, frame.Offset, frame.Count)) { SkipsTooDeep = true };
                        JsonValue parsed = parser.Document();
                        if (parser.HasSkipped) HandleTooDeep(parsed);
                        else Handle(parsed);
                        break;
                    case BaselineFrame:
                        ApplyBaseline();
                        break;
                    case DiffFrame when connection.IsJoined && !IsResyncing:
                        ApplyDiff();
                        break;
                }
            }
            catch (Exception cause) when (cause is FormatException || cause is InvalidCastException || cause is OverflowException)
            {
                Lose(new GameException("bad_frame", $"cannot read the server's frame: {cause.Message}", true, cause));
            }
        }

        // The value may be another player's, so it must not cost this one their connection.
        void HandleTooDeep(JsonValue frame)
        {
            string sort = frame["t"].AsString;
            if (sort == "result") commands.Refuse(frame["id"].AsULong, new GameException("bad_frame", $"the command ran, but its result cannot be read: {JsonParser.TooDeep}"));
            else if (sort == "event") Warn(new GameException("bad_frame", $"cannot read the event {frame["name"].AsString}: {JsonParser.TooDeep}"));
            else throw new FormatException(JsonParser.TooDeep);
        }

        void Handle(JsonValue frame)
        {
            switch (frame["t"].AsString)
            {
                case "welcome":
                    (User, TickRate) = (frame["user"].AsString, frame["tick_rate"].AsDouble);
                    connection.Node = frame["node"].AsString;
                    connection.Features = frame["features"].Items.Select(feature => feature.AsString).ToArray();
                    schemaMisfits = new List<string>();
                    if (client.Schema?.Kind(Address.Kind).IsNull == true) schemaMisfits.Add($"kind {Address.Kind}: the bindings lack it");
                    break;
                case "schema" when client.Schema != null:
                    schemaMisfits = GameSchema.Misfits(client.Schema.Kind(Address.Kind), frame["schema"]);
                    Mirror.Misfits.Clear();
                    ReportMisfits();
                    break;
                case "pong":
                    connection.MarkPong();
                    break;
                case "pace":
                    Stepper.SlowDown(frame["ahead"].AsDouble);
                    break;
                case "result":
                    commands.Settle(frame);
                    break;
                case "event":
                    (string, JsonValue) sent = (frame["name"].AsString, frame["data"]);
                    Deliver(() => eventReceived.Emit(sent, (handler, it) => handler(it.Item1, it.Item2)));
                    break;
                case "transfer":
                    Address = new WorldAddress(frame);
                    Lose(new GameException("transferred", $"moved to {Address}", true), true);
                    break;
                case "error":
                    var refusal = new GameException(frame["code"].AsString, frame["message"].AsString, frame["retry"].AsBool);
                    if (frame["fatal"].AsBool) Lose(refusal);
                    else Warn(refusal);
                    break;
            }
        }

        void ApplyBaseline()
        {
            Connection current = connection;
            if (User == null || !(TickRate > 0)) throw new FormatException("a baseline came with no welcome");
            Mirror.ApplyBaseline(reader);
            IsResyncing = false;
            if (history != (Address, Epoch)) (history, History) = ((Address, Epoch), History + 1);
            ReportMisfits();
            Announce();
            if (current == connection && !current.IsJoined) Joined();
        }

        void ApplyDiff()
        {
            DiffOutcome outcome = Mirror.ApplyDiff(reader);
            if (outcome == DiffOutcome.Applied) Announce();
            if (outcome != DiffOutcome.Gap) return;
            IsResyncing = true;
            connection.Send(new JsonValue { ["t"] = "resync" });
        }

        void Announce()
        {
            Mirror.Announce();
            updated.Emit(0, (handler, _) => handler());
        }

        void ReportMisfits()
        {
            string[] misfits = schemaMisfits.Union(Mirror.Misfits).ToArray();
            if (misfits.Length > 0 && !misfits.SequenceEqual(Misfits)) Warn(new GameException("schema_mismatch", string.Join("; ", misfits)));
            Misfits = misfits;
        }

        void Deliver(Action action)
        {
            if (early == null) action();
            else early.Add(action);
        }

        void Joined()
        {
            connection.MarkJoined();
            renewed = hasty = false;
            Input.Attach(connection);
            commands.Attach(connection);
            SetState(WorldState.Connected, null);
            Loop.InPoll(() => joining.Succeed(this));
        }

        void ReleaseEarly()
        {
            List<Action> waiting = early;
            early = null;
            foreach (Action action in waiting) action();
        }

        void Lose(GameException why, bool moved = false)
        {
            if (connection == null) return;
            if (connection.JoinedFor >= StableSeconds) failures = 0;
            hasty |= connection.MayBeFrozen;
            renewed = why.Code == "unauthorized" && !renewed && credential.Refused(connection.Token);
            bool again = moved || (State == WorldState.Connecting ? renewed : client.Reconnect && (why.Retry || renewed));
            if (!again)
            {
                Close(why);
                return;
            }
            Detach();
            retryAt = Loop.Now() + (failures == 0 ? 0 : Math.Min(FirstBackoff * Math.Pow(2, failures - 1), MaxBackoff) * Loop.Between(0.5, 1));
            failures++;
            // A key belongs to one world, so the next would run the command again.
            commands.Abandon(why.Message, moved);
            if (moved && State != WorldState.Closed) transferred.Emit(Address, (handler, to) => handler(to));
            if (State == WorldState.Connected) SetState(WorldState.Reconnecting, why);
        }

        void Detach()
        {
            connection?.Close();
            (connection, IsResyncing) = (null, false);
            Input.Attach(null);
            commands.Attach(null);
        }

        void Close(GameException why)
        {
            if (State == WorldState.Closed) return;
            Detach();
            retryAt = double.PositiveInfinity;
            Loop.Polled.Remove(Poll);
            client.Forget(this);
            commands.IsClosed = true;
            SetState(WorldState.Closed, why);
            commands.Abandon(why?.Message ?? "the player left", true);
            Loop.InPoll(() => joining.Finish(why ?? GameException.SignedOut()));
        }

        void SetState(WorldState state, GameException why)
        {
            State = state;
            Loop.InPoll(() => stateChanged.Emit((state, why), (handler, it) => handler(it.state, it.why)));
        }
    }
}
