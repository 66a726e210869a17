# Nodes join an account while others do, or while an admin changes it.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT FROM unnest(ARRAY['one', 'other']) AS name, alter_account(name, max_nodes => 1);
    SELECT FROM register_node('mover') a, register_node('old', account => 'free') b;
}
teardown { SELECT * FROM check_invariants(); }

session first
setup { SET search_path = fairsched; }
step join_one       { BEGIN; SELECT FROM register_node('a', account => 'one'); }
step join_free      { BEGIN; SELECT FROM register_node('a', account => 'free'); }
step join_many      { BEGIN; SELECT count(register_node('n' || i)) FROM generate_series(1, 200) i;
                      SELECT FROM register_node('a', account => 'free'); }
step disable        { BEGIN; SELECT FROM disable_account('free'); }
step limit          { BEGIN; SELECT FROM alter_account('free', max_nodes => 1); }
step leave          { BEGIN; SELECT FROM disable_node('old'), unregister_node('old'); }
step commit         { COMMIT; }
step rollback       { ROLLBACK; }

session second
setup { SET search_path = fairsched; }
step snapshot       { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT; }
step end            { COMMIT; }
step also_one       { SELECT FROM register_node('b', account => 'one'); }
step same_one       { SELECT FROM register_node('a', account => 'one'); }
step move_to_one    { SELECT FROM register_node('mover', account => 'one'); }
step also_other     { SELECT FROM register_node('c', account => 'other'), disable_account('mover'); }
step also_free      { SELECT FROM register_node('b', account => 'free'); }
step escape         { SELECT FROM register_node('old', account => 'other'); }
step come_back      { SELECT FROM register_node('old'); }
step then_disable   { SELECT FROM disable_account('free'); }
step nodes          { SELECT node_id, account, health FROM node_status WHERE node_id !~ '^(mover|n)' ORDER BY 1; }

# The last place goes to one node, and other accounts do not wait.
permutation join_one also_other also_one commit
permutation join_one also_one rollback nodes
permutation join_one move_to_one commit
permutation join_one same_one commit nodes
permutation snapshot join_one commit also_one end
permutation limit also_free commit

# Without a limit, nodes join side by side.
permutation join_free also_free commit
permutation join_many also_free commit

# No node is missed when its account is disabled.
permutation join_free then_disable commit nodes
permutation join_many then_disable commit nodes
permutation snapshot join_free commit then_disable end
permutation disable also_other also_free commit nodes
permutation snapshot disable commit also_free end nodes
permutation disable escape commit

permutation leave come_back commit nodes
