import morl
from morl.evaluation.answers import Answer


def test_an_update_says_whether_it_joined_the_answer():
    answer, agent = Answer(2), morl.Conditioned(lambda seen, weights: weights.argmax(axis=1))
    items = [[1, 2], [2, 1], [[3, 3]], lambda seen: 0, agent, lambda seen: 1, lambda seen: 0]
    assert [answer.update(each) for each in items] == [True, True, False, True, False, False, True]
    assert len(answer.progress().policies) == 2
    assert not Answer(2, single=True).update([1, 2])
