using System;
using System.Threading;

namespace Gameserver.Internal
{
    /// <summary>Watches a queue's or a party's rows for the player's match.</summary>
    sealed class MatchWait
    {
        readonly GameTask<MatchSeat> task = new GameTask<MatchSeat>();
        readonly GameWorld world;
        // The party's row as the wait began. Any change brings another object.
        readonly JsonValue earlierTrip;

        MatchWait(GameWorld world)
        {
            this.world = world;
            earlierTrip = Trip;
        }

        JsonValue Trip => Row("party.trips", "latest");

        public static GameTask<MatchSeat> Start(GameWorld world, CancellationToken cancel)
        {
            var wait = new MatchWait(world);
            CancellationTokenRegistration watch = cancel.Register(() => world.Loop.Post(() => wait.task.Finish(new OperationCanceledException(cancel))));
            world.Updated += wait.Look;
            world.StateChanged += wait.StateChanged;
            wait.task.Then(() =>
            {
                watch.Dispose();
                world.Updated -= wait.Look;
                world.StateChanged -= wait.StateChanged;
            });
            world.Loop.Post(() =>
            {
                wait.StateChanged(world.State, null);
                wait.Look();
            });
            return wait.task;
        }

        /// <summary>Has a party take the match off the player's row, and waits skip it meanwhile. If that fails, the row loses it when the seat lapses.</summary>
        public static void TellParty(GameWorld world, MatchSeat seat)
        {
            if (world.State == WorldState.Closed || !world.Table("party.members").TryGetValue(world.User, out _)) return;
            world.Followed = new MatchWait(world).Outing(seat.World);
            _ = world.Command("party.followed", new JsonValue { ["kind"] = seat.World.Kind, ["name"] = seat.World.Name, ["team"] = seat.Team });
        }

        // The end of the trip tells apart two trips to one world.
        string Outing(WorldAddress match) => $"{match.Kind}/{match.Name} {Trip["until"]}";

        JsonValue Row(string table, string key) => world.Table(table).TryGetValue(key, out JsonValue row) ? row : JsonValue.Null;

        void StateChanged(WorldState state, GameException why)
        {
            if (state == WorldState.Closed) task.Finish(why ?? new GameException("left", "the player is no longer in the queue's or the party's world"));
        }

        void Look()
        {
            JsonValue member = Row("party.members", world.User), ticket = Row("matchmaker.tickets", world.User);
            JsonValue match = (member.IsNull ? ticket : member)["match"];
            if (!match.IsNull && Outing(new WorldAddress(match)) != world.Followed) task.Succeed(new MatchSeat(match));
            else if (!member.IsNull)
            {
                if (!ReferenceEquals(Trip, earlierTrip)) FailIfEnded(Trip["state"].AsString);
            }
            else if (ticket.IsNull) Fail("cancelled", "the player has no ticket here: it was cancelled, or never entered");
            else if (ticket["state"].AsString == "matched") Fail("already_matched", "the player has already gone to this ticket's match");
            else FailIfEnded(ticket["state"].AsString);
        }

        void FailIfEnded(string state)
        {
            string why = state switch
            {
                "cancelled" => "the ticket was cancelled",
                "expired" => "no match was found in time",
                "declined" => "the match on offer was not accepted",
                "refused" => "the queue or the world would not take the party",
                _ => null,
            };
            if (why != null) Fail(state, why);
        }

        void Fail(string code, string why) => task.Finish(new GameException(code, why));
    }
}
