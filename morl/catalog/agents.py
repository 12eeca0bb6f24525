from morl.core.registry import POLICIES, SOLVERS, add_domain

add_domain("lambda", "morl.benchmarks.lambda_test.family:LambdaTest")

SOLVERS.add("random", "morl.algorithms.scalar.random_agent:Random")
SOLVERS.add("q-learning", "morl.algorithms.scalar.solvers:QLearning")
SOLVERS.add("sarsa", "morl.algorithms.scalar.solvers:Sarsa")
SOLVERS.add("expected-sarsa", "morl.algorithms.scalar.solvers:ExpectedSarsa")
SOLVERS.add("double-q", "morl.algorithms.scalar.solvers:DoubleQ")
SOLVERS.add("qv-learning", "morl.algorithms.scalar.solvers:QVLearning")
SOLVERS.add("acla", "morl.algorithms.scalar.solvers:Acla")
SOLVERS.add("cacla", "morl.algorithms.scalar.solvers:Cacla")
SOLVERS.add("lambda-follower", "morl.benchmarks.lambda_test.agents:Follower")
SOLVERS.add("lambda-oracle", "morl.benchmarks.lambda_test.agents:Oracle")

POLICIES.add("tiles", "morl.algorithms.scalar.policies:TilePolicy")
POLICIES.add("random", "morl.algorithms.scalar.random_agent:RandomPolicy")
