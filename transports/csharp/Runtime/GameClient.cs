using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Gameserver.Internal;

namespace Gameserver
{
    /// <summary>
    /// One player's way into a server. Call <see cref="Poll"/> on every frame: tables change, events are raised and tasks end
    /// only inside it. Use a client, and all that it gives, from one thread.
    /// </summary>
    public sealed class GameClient : IDisposable
    {
        const string Device = "device";

        readonly IPlayerStorage storage;
        readonly List<GameWorld> worlds = new List<GameWorld>();
        Account account;
        Credential credential;

        /// <param name="server">Such as "http://127.0.0.1:7400". It may have a path prefix.</param>
        /// <param name="storage">Keeps who is signed in: a <see cref="FileStorage"/>, or a <see cref="MemoryStorage"/> for a bot.</param>
        public GameClient(string server, IPlayerStorage storage)
        {
            this.storage = storage ?? throw new ArgumentNullException(nameof(storage));
            Routes = new Routes(server, Loop);
            credential = Credential.None;
        }

        /// <summary>Names one of several players who share a storage. Set it before signing in.</summary>
        public string Player { get; set; } = "1";

        /// <summary>The <c>Schema</c> of generated bindings. With it, each world reports whatever in them no longer fits.</summary>
        public GameSchema Schema { get; set; }

        /// <summary>With false, a lost connection closes its world.</summary>
        public bool Reconnect { get; set; } = true;

        /// <summary>Gets warnings, inside Poll. The default writes to the standard error stream.</summary>
        public Action<string> Log { get; set; } = text => Console.Error.WriteLine(text);

        /// <summary>Replace it where .NET's sockets are not available.</summary>
        public INetwork Network
        {
            get => Routes.Network;
            set => Routes.Network = value ?? throw new ArgumentNullException(nameof(value));
        }

        internal GameLoop Loop { get; } = new GameLoop();

        internal Routes Routes { get; }

        Account Account => account ??= new Account(Routes, new Keeper(storage, $"gameserver {Routes.Server.AbsoluteUri} {Player}", Loop, Warn));

        /// <summary>Does the client's work, and never waits for the network. An exception from a handler is thrown at the end, once the others have run.</summary>
        public void Poll() => Loop.Poll();

        /// <summary>Ends in the first Poll after so many seconds.</summary>
        public GameTask Delay(double seconds) => Loop.Delay(seconds);

        /// <summary>Ends in the first Poll after a Task has, with its result or its exception.</summary>
        public GameTask<T> Await<T>(Task<T> task) => Loop.Adopt(task ?? throw new ArgumentNullException(nameof(task)));

        /// <inheritdoc cref="Await{T}(Task{T})"/>
        public GameTask Await(Task task)
        {
            async Task<bool> Ended()
            {
                await task.ConfigureAwait(false);
                return true;
            }
            return Loop.Adopt(task == null ? throw new ArgumentNullException(nameof(task)) : Ended());
        }

        /// <summary>Plays with a token from your own login service, or a guest's, in place of signing in.</summary>
        public void UseToken(string token) => credential = string.IsNullOrEmpty(token) ? Credential.None : new GivenToken(() => GameTask.Of(token));

        /// <summary>The same with a function, which is asked for every request, join and reconnect.</summary>
        public void UseToken(Func<Task<string>> source) => credential = new GivenToken(() => Loop.Adopt(source()));

        /// <summary>Gives a current token, for a request of your own.</summary>
        public GameTask<string> AccessToken() => credential.Token();

        /// <summary>
        /// Signs in as the player of last time, or else by this device, and gives the user id. From then on tokens are renewed as
        /// needed. If nobody is kept and the client has a token, such as a guest's, the device is linked to that user.
        /// </summary>
        public async GameTask<string> SignIn() => Start(await Account.SignIn(KeepGuest));

        /// <summary>Signs in with a provider's ID token, in place of whoever is kept, and gives the user id.</summary>
        public async GameTask<string> SignInWith(string provider, string token) => Start(await Account.SignInWith(provider, token));

        /// <summary>Signs in as the player of last time and gives the user id, or null if nobody is signed in.</summary>
        public async GameTask<string> Resume()
        {
            try
            {
                return Start(await Account.Renew(null));
            }
            catch (GameException refusal) when (refusal.Code == "signed_out")
            {
                return null;
            }
        }

        /// <summary>Plays as a new guest, who has no account, and gives the user id. Keep the <see cref="AccessToken"/> to come back as them.</summary>
        public async GameTask<string> Guest()
        {
            JsonValue guest = await Routes.Request("POST", "v1/auth/guest");
            UseToken(guest["token"].AsString);
            return guest["user"].AsString;
        }

        /// <summary>Leaves this client's worlds and ends the sign-in. If it fails, the sign-in is forgotten but the server was not told.</summary>
        public GameTask LogOut()
        {
            if (!(credential is Session)) credential = Credential.None;
            GameTask ending = Account.LogOut();
            foreach (GameWorld world in worlds.ToArray()) _ = world.Leave();
            return ending;
        }

        /// <summary>Gives the player another way to sign in. If another user has it, the exception's Details describe both.</summary>
        /// <param name="provider">Its name in the server's config, or "device".</param>
        /// <param name="token">Its ID token. For "device" the default is this device.</param>
        /// <param name="move">Takes it from another user, who may be left with no way to sign in.</param>
        public async GameTask Link(string provider, string token = null, bool move = false)
        {
            (Session session, bool own) = (credential as Session, provider == Device && token == null);
            await Request("PUT", IdentityPath(provider), new JsonValue { ["token"] = own ? Account.Device() : token, ["move"] = move });
            if (own && session != null) Account.SetDeviceLinked(session.User, true);
        }

        /// <summary>Takes away the player's identities of a provider, or the one that has this id, unless they have no other.</summary>
        public async GameTask Unlink(string provider, string id = null)
        {
            var session = credential as Session;
            await Request("DELETE", IdentityPath(provider) + (id == null ? "" : $"?id={Uri.EscapeDataString(id)}"));
            if (provider == Device && id == null && session != null) Account.SetDeviceLinked(session.User, false);
        }

        public async GameTask<AccountSummary> Me() => new AccountSummary(await Request("GET", "v1/me"));

        /// <summary>Reads what a world of a kind would show the player of their profile, without joining one.</summary>
        public async GameTask<PlayerProfile> Profile(string kind) => new PlayerProfile(await Request("GET", Routes.Path("v1", "me", "profiles", kind)));

        /// <summary>Lists all the public worlds, or those of one kind.</summary>
        public async GameTask<WorldList> List(string kind = null)
        {
            var list = new WorldList();
            string after = "", filter = kind == null ? "" : $"&kind={Uri.EscapeDataString(kind)}";
            do
            {
                JsonValue page = await Request("GET", $"v1/worlds?after={Uri.EscapeDataString(after)}{filter}");
                list.Add(page);
                if (after != "" && page["next"].AsString == after) throw GameException.Disconnected("the same page of worlds came twice; a proxy may be dropping the query");
                after = page["next"].AsString ?? "";
            } while (after != "");
            return list;
        }

        /// <summary>Finds a world of a kind that has room, or starts one. Plugins can judge the match by the data that you will give to Join.</summary>
        public async GameTask<WorldAddress> Match(string kind, JsonValue parameters = null, JsonValue data = null) =>
            new WorldAddress(await Request("POST", Routes.Path("v1", "match", kind), new JsonValue().With("params", parameters).With("data", data)));

        /// <summary>Joins a world. It tries once, and ends when the tables are filled. Plugins see the data on every join, reconnects included.</summary>
        public GameTask<GameWorld> Join(WorldAddress address, JsonValue data = null, CancellationToken cancel = default)
        {
            if (Loop.Stopped.IsCancellationRequested) throw new ObjectDisposedException(nameof(GameClient));
            if (string.IsNullOrEmpty(address.Kind) || string.IsNullOrEmpty(address.Name)) throw new ArgumentException("a world has a kind and a name", nameof(address));
            var world = new GameWorld(this, address, credential, data);
            worlds.Add(world);
            return world.Join(cancel);
        }

        /// <inheritdoc cref="Join(WorldAddress, JsonValue, CancellationToken)"/>
        public GameTask<GameWorld> Join(string kind, string name, JsonValue data = null, CancellationToken cancel = default) => Join(new WorldAddress(kind, name), data, cancel);

        /// <summary>Waits until a queue or a party has a seat for the player, which may be so already. Cancelling the wait cancels no ticket.</summary>
        public GameTask<MatchSeat> AwaitMatch(GameWorld queueOrParty, CancellationToken cancel = default) => MatchWait.Start(queueOrParty, cancel);

        /// <summary>Is <see cref="AwaitMatch"/>, and then joins the match. The player stays in the queue's or the party's world too.</summary>
        public async GameTask<GameWorld> Follow(GameWorld queueOrParty, CancellationToken cancel = default)
        {
            MatchSeat seat = await AwaitMatch(queueOrParty, cancel);
            GameWorld joined = await Join(seat.World, null, cancel);
            MatchWait.TellParty(queueOrParty, seat);
            return joined;
        }

        /// <summary>Runs a command that is open to visitors, in a world that the player need not join. Only a call with a key is repeated after a failure that may pass.</summary>
        public GameTask<JsonValue> Visit(WorldAddress world, string command, JsonValue input = null, string key = null, double timeout = Commands.DefaultTimeout) =>
            new VisitorCall(Routes, credential, Routes.Path("v1", "worlds", world.Kind, world.Name, "commands", command), input ?? new JsonValue(), key, timeout).Run();

        /// <inheritdoc cref="Visit(WorldAddress, string, JsonValue, string, double)"/>
        public async GameTask<TResult> Visit<TInput, TResult>(WorldAddress world, VisitorBinding<TInput, TResult> command, TInput input, string key = null, double timeout = Commands.DefaultTimeout) =>
            command.Result.FromJson(await Visit(world, command.Name, command.Input.ToJson(input), key, timeout));

        /// <inheritdoc cref="Visit(WorldAddress, string, JsonValue, string, double)"/>
        public GameTask<TResult> Visit<TResult>(WorldAddress world, VisitorBinding<Nothing, TResult> command, string key = null, double timeout = Commands.DefaultTimeout) =>
            Visit(world, command, default(Nothing), key, timeout);

        /// <summary>Drops every connection; the player keeps their seats for the reconnect grace. No handler runs and no task ends after it.</summary>
        public void Dispose()
        {
            Loop.Stop();
            foreach (GameWorld world in worlds.ToArray()) world.Close();
            account?.Dispose();
            Routes.Dispose();
        }

        internal void Forget(GameWorld world) => worlds.Remove(world);

        internal void Warn(string text) => Loop.Post(() => Log?.Invoke(text));

        static string IdentityPath(string provider) => Routes.Path("v1", "me", "identities", provider);

        async GameTask KeepGuest()
        {
            try
            {
                if (credential is GivenToken && credential != Credential.None) await Link(Device);
            }
            catch (GameException refusal) when (refusal.Code == "unauthorized") { } // An expired guest cannot be kept.
        }

        string Start(Grant grant)
        {
            credential = new Session(Account, grant, Loop);
            return grant.User;
        }

        GameTask<JsonValue> Request(string method, string path, JsonValue body = null) => credential.Send(token => Routes.Request(method, path, body, token));
    }
}
