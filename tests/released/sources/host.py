import morl


class Still(morl.extend.Agent):
    def start(self, observation, mask=None):
        return self.spaces.action_space.sample() * 0

    def step(self, reward, observation, mask=None):
        return self.start(observation)
