using System;
using System.Linq;
using System.Threading;
using Gameserver;

class PlayTests : Live
{
    public void AwaitsGoOnInsidePollWhateverTheContext()
    {
        GameClient client = Client();
        int thread = Environment.CurrentManagedThreadId, resumed = 0;
        async GameTask Await(GameTask task)
        {
            await task;
            Equal((client.Loop.Polling, Environment.CurrentManagedThreadId), (true, thread));
            resumed++;
        }
        async GameTask Play()
        {
            GameTask signingIn = client.SignIn(), twin = Await(signingIn);
            await Await(signingIn);
            await twin;
            GameTask<GameWorld> joining = client.Join("town", Unique);
            await Await(joining);
            await Await(joining.Result.Command("purse.earn"));
            await Await(joining.Result.Leave());
        }
        // Whatever is posted to this context runs on the thread pool.
        SynchronizationContext.SetSynchronizationContext(new SynchronizationContext());
        GameTask playing = Play();
        SynchronizationContext.SetSynchronizationContext(null);
        Finish(playing);
        Equal(resumed, 5);
    }

    public void MatchesListsAndFollowsATransfer()
    {
        GameClient client = Player();
        Equal((Code(client.Match("nowhere")), Code(client.Join("nowhere", "main"))), ("not_found", "not_found"));
        GameWorld world = Get(client.Join(Get(client.Match("town"))));
        Until(() => Get(client.List("town")).Any(listing => listing.Address == world.Address && listing.Players > 0));
        Finish(world.Command("purse.earn"));
        string next = Unique;
        world.Command("purse.travel", next);
        Until(() => world.Address.Name == next && world.State == WorldState.Connected);
        Equal((Get(world.Command("purse.earn")).AsInt, world.Table("purse.coins")[world.User]["coins"].AsInt), (2, 2));
    }

    public void AKeyedCommandRunsOnceThroughALostConnection()
    {
        GameClient client = Player();
        GameWorld world = Get(client.Join("town", Unique));
        GameTask<JsonValue> earning = world.Command("purse.earn", key: "once");
        WireOf(client).Socket.Close();
        Equal((Get(earning).AsInt, Get(world.Command("purse.earn")).AsInt), (1, 2));
    }

    public void AVisitorsCallRunsOnceThroughALostAnswer()
    {
        WorldAddress town = Get(Player().Join("town", Unique)).Address;
        GameClient visitor = Player();
        WireOf(visitor).AnswersToLose = 1;
        Equal(Get(visitor.Visit(town, "purse.donate", 5, "gift")).AsInt, 5);
        WireOf(visitor).AnswersToLose = 1;
        Equal((Code(visitor.Visit(town, "purse.donate", 1)), Code(visitor.Visit(town, "purse.earn"))), ("outcome_unknown", "forbidden"));
        Equal(Get(visitor.Visit(town, "purse.donate", 0)).AsInt, 6);
    }

    public void APartyAndASoloPlayerFollowTheirMatch()
    {
        (GameClient ann, GameClient bob) = (Player(), Player());
        (GameWorld party, GameWorld queue) = (Get(ann.Join("party", Unique)), Get(bob.Join("queue", "main")));
        var destination = new JsonValue { ["kind"] = "queue", ["name"] = "main" };
        Equal((Code(bob.Follow(queue)), Code(ann.Follow(party, new CancellationToken(true)))), ("cancelled", "OperationCanceledException"));

        GameTask cancelled = ann.Follow(party);
        Finish(party.Command("party.queue", destination));
        Finish(party.Command("party.cancel"));
        Equal(Code(cancelled), "cancelled");

        GameTask<GameWorld> hers = ann.Follow(party);
        Finish(party.Command("party.queue", destination));
        Finish(queue.Command("matchmaker.enter"));
        WorldAddress arena = Get(hers).Address;
        GameTask next = ann.Follow(party);
        Equal(Get(bob.Follow(queue)).Address, arena);
        Finish(party.Command("party.chat", new JsonValue { ["text"] = "see you there" }));
        Equal(party.Table("party.members")[party.User]["match"].IsNull, true);
        party.Close();
        Equal((Code(next), Code(ann.AwaitMatch(party))), ("left", "left"));
    }

    public void ThePredictedBodyStopsAtTheServersWall()
    {
        GameWorld world = Get(Player().Join("yard", Unique));
        using var me = new MotionPredictor(world);
        Table<JsonValue> selves = world.Table("motion.self");
        Until(() => selves.Count > 0);
        world.SetInput(new Controls().Hold("moveForward").Hold("moveLeft"));
        Until(() => world.Table(MotionPlugin.Bodies)[world.User].X > 1);
        Holds(me.TryGet(out MotionBody body) && body.X > 0.5 && me.Velocity.X > 1, $"the body slides, and is at {body.X}");
        Near(body.Z, 0.2, 0.01);
        Equal(MotionPlugin.Solids(world).Single().Width, 99);
    }
}
